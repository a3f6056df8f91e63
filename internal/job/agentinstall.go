package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/org/infraweaver/internal/agent/install"
	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/env"
	"github.com/org/infraweaver/internal/output"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox"
)

// findAgent takes the CLI from PATH, or else installs it.
func (j *job) findAgent(ctx context.Context) (err error) {
	cli, path := &j.agent.cli, j.outerPath()
	program, found := install.Find(cli.Name, path, j.workspace.Path)
	if !found || j.Settings.AgentVersion != "" {
		installer := install.Installer{
			Outer: j.outer, Path: path, Workspace: j.workspace.Path, UID: j.workspace.UID, GID: j.workspace.GID,
			Run: j.runApart, Log: j.console.Infof,
		}
		wanted := install.Package{Name: cli.Package, Program: cli.Name, Version: cmp.Or(j.Settings.AgentVersion, cli.Version)}
		if program, err = installer.Install(ctx, wanted); err != nil {
			return err
		}
	}
	cli.Program = program.Path
	j.Settings.ReadPaths = append(j.Settings.ReadPaths, beyondSystem(program.Root)...)
	if node, found := install.Find("node", path, j.workspace.Path); found {
		cli.NodeDir = filepath.Dir(node.Path)
		j.Settings.ReadPaths = append(j.Settings.ReadPaths, beyondSystem(node.Root)...)
	} else if cli.NeedsNode && program.Path != program.Root {
		return fmt.Errorf("%s: %w", cli.Name, install.ErrNoNode)
	}
	return nil
}

// outerPath is where the user's programs are: the path setting, then PATH.
func (j *job) outerPath() string {
	var dirs []string
	for _, dir := range j.Settings.Path {
		dirs = append(dirs, j.workspace.Abs(dir))
	}
	return strings.Join(append(dirs, cmp.Or(j.outer.Get("PATH"), defaultPath)), ":")
}

// beyondSystem leaves out the paths that every sandbox shows.
func beyondSystem(all ...string) (others []string) {
	for _, path := range all {
		if !paths.WithinAny(path, []string{"/usr", "/etc"}) {
			others = append(others, path)
		}
	}
	return others
}

// runApart runs a step in a sandbox that shares only the launcher with the job's.
func (j *job) runApart(ctx context.Context, s install.Step) (string, error) {
	settings := config.Defaults(config.Run)
	settings.Workspace, settings.ReadPaths = s.Dir, beyondSystem(s.Show...)
	settings.Isolation, settings.StateDir = j.Settings.Isolation, j.state.Dir()
	if s.Online {
		settings.NetworkMode = config.NetworkHost
	}
	apart := newJob(j.cancel, Request{
		Settings: settings, Sibling: j.Sibling, Stdout: io.Discard, Stderr: io.Discard,
		Environ: []string{fmt.Sprint("GITHUB_ACTIONS=", j.inActions())},
	})
	ctx, cancel := context.WithTimeout(ctx, j.Settings.Timeout)
	defer cancel()
	var stdout string
	err := each(ctx, apart.findWorkspace, apart.prepare, func(ctx context.Context) (err error) {
		stdout, err = apart.runStep(ctx, s)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("npm had not finished after %s; check that it can reach its registry, or raise timeout", j.Settings.Timeout)
	}
	return stdout, errors.Join(err, apart.closeSandbox(ctx), apart.closeState(ctx))
}

func (j *job) runStep(ctx context.Context, s install.Step) (string, error) {
	private, err := j.sandbox.NewPrivate()
	if err != nil {
		return "", err
	}
	for name, content := range s.Private {
		if err := private.WriteFile(name, content); err != nil {
			return "", err
		}
	}
	var stdout, stderr output.Tail
	exit, err := j.supervise(ctx, sandbox.Command{
		Argv: s.Argv, Env: env.FromList(append(j.env.List(), s.Env...)).List(), Dir: j.workspace.Path,
		Stdout: &stdout, Stderr: &stderr, Private: private,
	})
	if err = cmp.Or(ctx.Err(), err); err == nil && exit.Code != 0 {
		err = fmt.Errorf("npm %s ended with status %d:\n%s", s.Argv[1], exit.Code, stderr.String())
	}
	return stdout.String(), err
}
