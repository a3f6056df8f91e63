package testkit

import (
	"crypto/rand"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Inputs is a step's with:, by the settings' own names.
type Inputs map[string]string

// Action runs the action as a step, to its end.
func (r *Runner) Action(inputs Inputs) *Result {
	r.t.Helper()
	return r.StartAction(inputs).Wait()
}

// StartAction starts the action as a step.
func (r *Runner) StartAction(inputs Inputs) *Process {
	r.t.Helper()
	return r.Start(r.ActionCommand(inputs))
}

// ActionCommand is the process that the runner starts for the action, with new
// file commands. Change it if need be, and give it to Start or Run.
func (r *Runner) ActionCommand(inputs Inputs) *exec.Cmd {
	r.t.Helper()
	env := r.stepEnv()
	if r.has(RootOwned) && r.Launcher != Docker {
		env["INPUT_ISOLATION"] = string(r.Launcher) // root would always get direct
	}
	for name, value := range inputs {
		env["INPUT_"+strings.ToUpper(name)] = value
	}
	if r.Launcher == Docker {
		return r.asStep(env, r.dockerCommand(env))
	}
	return r.asStep(env, r.asSupervisor(env, Binary(), "action"))
}

// asStep notes where cmd's file commands are, for Start.
func (r *Runner) asStep(env map[string]string, cmd *exec.Cmd) *exec.Cmd {
	r.steps.Store(cmd, env)
	return cmd
}

// CLI runs the product in the workspace as on a laptop: without the runner's variables.
func (r *Runner) CLI(args ...string) *Result {
	r.t.Helper()
	return r.Run(r.Command(args...))
}

// Command is the process that CLI would run. Give it to Start or Run, or to a
// client that speaks to it over stdio.
func (r *Runner) Command(args ...string) *exec.Cmd {
	r.t.Helper()
	if r.Launcher == Docker {
		r.t.Fatalf("only the action can use the docker launcher: use EachLocalLauncher")
	}
	// On a laptop the product prefers userns to sudo, and direct to both.
	autoDiffers := r.Launcher == Sudo || r.has(RootOwned)
	if autoDiffers && len(args) > 0 && (args[0] == "run" || args[0] == "mcp") && !slices.Contains(args, "--isolation") {
		args = slices.Insert(slices.Clone(args), 1, "--isolation", string(r.Launcher))
	}
	return r.asSupervisor(r.userEnv(), append([]string{Binary()}, args...)...)
}

// Control runs a script as the action would if there were no sandbox: as the
// supervisor's user, with a step's variables and file commands.
func (r *Runner) Control(script string) *Result {
	r.t.Helper()
	env := r.stepEnv()
	return r.Run(r.asStep(env, r.asSupervisor(env, bash(script)...)))
}

// Step runs a script as an ordinary step before or after the action, and
// returns its stdout less the final newline. git can commit in it. If the
// script fails, so does the test.
func (r *Runner) Step(script string) string {
	r.t.Helper()
	env := r.jobEnv()
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env["GIT_"+role+"_NAME"], env["GIT_"+role+"_EMAIL"] = "maintainer", "maintainer@example.com"
	}
	return strings.TrimSuffix(r.Run(r.command(r.UID, r.GID, env, bash(script))).OK().Stdout, "\n")
}

// Program is any program, unsandboxed, as the supervisor's user and with the
// environment that CLI gives: a peer, or a client that starts the product itself.
func (r *Runner) Program(argv ...string) *exec.Cmd {
	r.t.Helper()
	return r.asSupervisor(r.userEnv(), argv...)
}

func bash(script string) []string {
	return []string{"bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script}
}

func (r *Runner) stepEnv() map[string]string {
	r.t.Helper()
	env, id := r.jobEnv(), rand.Text()
	for name, prefix := range map[string]string{
		"GITHUB_OUTPUT":       "set_output_",
		"GITHUB_ENV":          "set_env_",
		"GITHUB_PATH":         "add_path_",
		"GITHUB_STATE":        "save_state_",
		"GITHUB_STEP_SUMMARY": "step_summary_",
	} {
		env[name] = r.WriteFile(r.fileCommand(prefix+id), "")
	}
	return env
}

func (r *Runner) asSupervisor(env map[string]string, argv ...string) *exec.Cmd {
	r.t.Helper()
	uid, gid := r.UID, r.GID
	if r.Launcher == Direct {
		uid, gid = 0, 0
	}
	cmd := r.command(uid, gid, env, argv)
	if len(r.refusals) > 0 {
		r.applyRefusals(cmd, uid, gid)
	}
	return cmd
}

func (r *Runner) command(uid, gid int, env map[string]string, argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = r.Workspace, environ(env)
	// A runner's steps have no terminal, also when the tests were started from one.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if isRoot() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return cmd
}

func environ(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
