package engine

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Step is one use of a Docker action.
type Step struct {
	Image     string
	Workspace string   // GITHUB_WORKSPACE on the host
	Temp      string   // RUNNER_TEMP on the host
	Env       []string // NAME=VALUE with the host's paths, as a run step would get them
	Name      string   // the container's name; random if empty
	Network   string   // the job's network, if it has services or a container
	Args      []string // none for the image's own, which is "action"
}

type volume struct{ host, target string }

// volumes are the runner's, inner folders first.
func (s Step) volumes() []volume {
	return []volume{
		{Socket, Socket},
		{filepath.Join(s.Temp, "_github_home"), "/github/home"},
		{filepath.Join(s.Temp, "_github_workflow"), "/github/workflow"},
		{filepath.Join(s.Temp, "_runner_file_commands"), "/github/file_commands"},
		{s.Temp, "/github/runner_temp"},
		{s.Workspace, "/github/workspace"},
	}
}

// Action returns the docker client as the runner starts it for s: the same
// arguments and mounts, no added capability, values in the client's own
// environment with paths translated, and neither the runner's PATH nor its
// HOME. Signal the client to cancel the step.
func (e *Engine) Action(s Step) *exec.Cmd {
	if s.Name == "" {
		s.Name = "action_" + strings.ToLower(rand.Text()[:6])
	}
	cmd := e.Command("run", "--name", s.Name, "--label", "a1b2c3", "--workdir", "/github/workspace", "--rm", "-e", "HOME")
	cmd.Env = append(cmd.Env, "HOME=/github/home")
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PATH" || name == "HOME" || name == "RUNNER_TRACKING_ID" {
			continue
		}
		cmd.Args = append(cmd.Args, "-e", name)
		cmd.Env = append(cmd.Env, name+"="+s.translate(value))
	}
	cmd.Args = append(cmd.Args, "-e", "GITHUB_ACTIONS=true", "-e", "CI=true")
	if s.Network != "" {
		cmd.Args = append(cmd.Args, "--network", s.Network)
	}
	for _, v := range s.volumes() {
		cmd.Args = append(cmd.Args, "-v", v.host+":"+v.target)
	}
	cmd.Args = append(append(cmd.Args, s.Image), s.Args...)
	return cmd
}

func (s Step) translate(value string) string {
	for _, v := range s.volumes() {
		if rest, ok := strings.CutPrefix(value, v.host); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
			return v.target + rest
		}
	}
	return value
}
