package docker

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// stepsContainer is a container in which the job's other steps run.
type stepsContainer struct {
	id, description string
	mounts          []mount
}

// findSteps returns nil if the steps run in no container of this engine.
func findSteps(ctx context.Context, c *client, self container, running []listed, workspace string) (*stepsContainer, error) {
	if name, ok := strings.CutPrefix(self.HostConfig.NetworkMode, "container:"); ok {
		job, err := c.inspect(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("inspect the job's container: %w", err)
		}
		return &stepsContainer{job.ID, "the steps run in a container, as under act", job.Mounts}, nil
	}
	return findWorkFolderUser(running, workspace), nil
}

// findWorkFolderUser looks for a container that has the engine's socket and
// the runner's work folder: at /__w as a container job has it, or else at the
// host's path, as a runner has it that is itself in a container.
func findWorkFolderUser(running []listed, workspace string) *stepsContainer {
	var runner *stepsContainer
	for _, other := range running {
		if !slices.ContainsFunc(other.Mounts, func(m mount) bool { return path.Base(m.Destination) == "docker.sock" }) {
			continue
		}
		for _, m := range other.Mounts {
			if rest, ok := below(workspace, m.Source); !ok || rest == "" {
				continue
			}
			switch {
			case m.Destination == "/__w":
				return &stepsContainer{other.ID, "this is a container job", other.Mounts}
			case m.Destination == m.Source && !strings.HasPrefix(other.Command, Binary):
				runner = &stepsContainer{other.ID, "the runner is itself in a container", other.Mounts}
			}
		}
	}
	return runner
}

// below returns what follows dir in a value that is dir or a path under it.
func below(value, dir string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(value, dir)
	return rest, ok && dir != "" && (rest == "" || rest[0] == '/')
}

// rebase rewrites a value that begins with a mount's folder. The deepest one
// wins. Like the runner, it looks at the start of a value and nowhere else.
func rebase(value string, mounts []mount, ends func(mount) (from, to string)) (string, bool) {
	result, depth := value, 0
	for _, m := range mounts {
		from, to := ends(m)
		if rest, ok := below(value, from); ok && len(from) > depth {
			result, depth = to+rest, len(from)
		}
	}
	return result, depth > 0
}

func outward(m mount) (from, to string) { return m.Destination, m.Source }
func inward(m mount) (from, to string)  { return m.Source, m.Destination }

// translate undoes the runner's rewriting of paths for the shim, so that each
// value is what a run step of the job would get.
func translate(env environment, shim []mount, steps *stepsContainer) environment {
	var out environment
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "HOSTNAME" {
			continue // The shim's own, from Docker.
		}
		value, mounted := rebase(value, shim, outward)
		if mounted && steps != nil {
			value, _ = rebase(value, steps.mounts, inward)
		}
		out = append(out, name+"="+value)
	}
	if steps != nil {
		shareTemp(&out, steps.mounts)
	}
	return out
}

// shareTemp moves a RUNNER_TEMP that later steps would not see, as act's
// /tmp, into the volume of the file commands. The log and the report go there.
func shareTemp(env *environment, mounts []mount) {
	if _, shared := rebase(env.get("RUNNER_TEMP"), mounts, outward); shared {
		return
	}
	for _, m := range mounts {
		if rest, ok := below(env.get("GITHUB_OUTPUT"), m.Destination); ok && rest != "" {
			env.set("RUNNER_TEMP", m.Destination+"/infraweaver-temp")
		}
	}
}
