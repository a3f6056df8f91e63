package job

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/gitguard"
	"github.com/org/infraweaver/internal/output"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox"
)

// checkOutScript takes the head, the base, the base's branch and the hidden pathspecs. git cannot
// replace what a mount hides, and must not bring in what would have been hidden had it been there.
const checkOutScript = `head=$1 base=$2 branch=$3; shift 3
git restore --source="$head" --staged --worktree -- . "${@/#:(/:(exclude,}"
git update-ref --no-deref HEAD "$head"
git update-ref "refs/remotes/origin/$branch" "$base" || true
if (($#)); then
	git reset -q -- "$@"
	git ls-files -z -- "$@" | git update-index -z --skip-worktree --stdin
fi`

// fetchedObjects are those of the pull request's head, if it has to be checked out.
func (j *job) fetchedObjects() gitguard.Objects {
	if j.github.Run == nil || j.github.Layer == nil {
		return gitguard.Objects{}
	}
	return gitguard.Objects{Dir: j.github.Layer.Objects(), Shallow: j.github.Layer.ShallowFile()}
}

// checkOut puts the pull request's head into the layer.
func (j *job) checkOut(ctx context.Context) error {
	if j.fetchedObjects().Dir == "" {
		return nil
	}
	pull := j.github.Pull
	if _, err := j.gitInside(ctx, checkOutScript, append([]string{pull.Head, pull.Base, pull.BaseRef}, j.hiddenPathspecs()...)...); err != nil {
		return fmt.Errorf("check out pull request #%d: %w", pull.Number, err)
	}
	if j.layout.Modes.WorkspaceMode == config.WorkspaceReadOnly {
		return j.sandbox.Freeze(j.workspace.Path)
	}
	return nil
}

// hiddenPathspecs also match the paths that only the pull request has.
func (j *job) hiddenPathspecs() (specs []string) {
	add := func(magic, path string) {
		if paths.Within(path, j.workspace.Path) {
			specs = append(specs, ":("+magic+")"+paths.Relative(j.workspace.Path, path))
		}
	}
	for _, path := range j.layout.Hidden {
		add("literal", path)
	}
	for _, pattern := range j.Settings.HidePaths {
		add("glob", filepath.Clean(j.workspace.Abs(pattern)))
	}
	for _, dir := range j.agent.cli.Dirs {
		for _, name := range j.agent.cli.Hidden {
			if !j.restrictsAgent() {
				add("literal", filepath.Join(dir, name))
			}
		}
	}
	return specs
}

// gitInside runs a script of git commands in the sandbox, with hooks off. What it prints is untrusted.
func (j *job) gitInside(ctx context.Context, script string, args ...string) (string, error) {
	const prelude = `git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c submodule.recurse=false --no-optional-locks "$@"; }` + "\n"
	stdout := output.Capped{Limit: maxGitOutput}
	var stderr output.Tail
	process, err := j.sandbox.Start(sandbox.Command{
		Argv: append([]string{"bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", prelude + script, "git"}, args...),
		Env:  []string{"PATH=" + defaultPath + ":" + j.env.Get("PATH"), "GIT_LFS_SKIP_SMUDGE=1"},
		Dir:  j.workspace.Path, Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { process.Stop(0) })()
	exit, err := process.Wait()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err == nil && exit.Code != 0:
		return "", fmt.Errorf("git exited with status %d: %s", exit.Code, strings.TrimSpace(stderr.String()))
	}
	return string(stdout.Data), err
}

const maxGitOutput = 32 << 20
