package main

import (
	"os"
	"time"

	"github.com/org/infraweaver/internal/testkit"
)

// bubblewrap is the argv that gives a command the same kind of sandbox as ours:
// all namespaces, a read-only system, private scratch folders, and a writable
// workspace with a read-only .git and workflows.
func bubblewrap(b *B, r *testkit.Runner, command ...string) []string {
	argv := []string{testkit.Need(b, "bwrap"), "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"}
	for _, dir := range []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"} {
		if target, err := os.Readlink(dir); err == nil {
			argv = append(argv, "--symlink", target, dir)
		} else {
			argv = append(argv, "--ro-bind-try", dir, dir)
		}
	}
	argv = append(argv, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/run", "--tmpfs", r.Home,
		"--bind", r.Workspace, r.Workspace, "--chdir", r.Workspace)
	for _, name := range []string{".git", ".github/workflows"} {
		argv = append(argv, "--ro-bind", r.Path(name), r.Path(name))
	}
	return append(argv, command...)
}

// timeProgram times a program that runs outside the sandbox.
func timeProgram(r *testkit.Runner, argv ...string) func() time.Duration {
	return func() time.Duration { return r.Run(r.Program(argv...)).OK().Took }
}

// timeCLI times infraweaver.
func timeCLI(r *testkit.Runner, args ...string) func() time.Duration {
	return func() time.Duration { return r.CLI(args...).OK().Took }
}
