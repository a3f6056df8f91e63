package job

import (
	"context"
	"slices"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/interrupt"
	"github.com/org/infraweaver/internal/policy"
	"github.com/org/infraweaver/internal/task"
	"github.com/org/infraweaver/internal/tools"
)

// toolbox is the MCP server and its top-level session.
type toolbox struct {
	server  *tools.Server
	session *tools.Session
	url     string // in the sandbox; empty in infraweaver mcp
}

// Serve serves the tools to the client on the request's stdin and stdout, and
// returns the exit status when that has gone.
func Serve(ctx context.Context, r Request) int {
	j := newJob(ctx, r)
	j.proceed(ctx,
		j.findWorkspace,
		j.loadProfile,
		j.prepare,
		j.openTools,
		j.serveStdio,
	)
	j.windDown(ctx,
		j.closeTools,
		j.closeSandbox,
		j.closeState,
	)
	return j.outcome.code
}

// moreTools lists the tools beside run_shell and the task tools. It is called
// when the first client connects.
func (j *job) moreTools() []tools.Tool {
	return slices.Concat(
		j.agentTools(),
		j.fileTools(),
		j.githubTools(),
	)
}

// applyToolMode makes plan hold for every command, and not only for the tools.
func (j *job) applyToolMode(context.Context) error {
	s := j.Settings
	if s.ToolMode != policy.Plan {
		return nil
	}
	if s.IsSet("workspace-mode") && s.WorkspaceMode != config.WorkspaceReadOnly {
		j.warnf("`tool-mode: plan` makes the workspace read-only, so `workspace-mode: %s` has no effect; remove it, or use strict", s.WorkspaceMode)
	}
	s.WorkspaceMode = config.WorkspaceReadOnly
	return nil
}

func (j *job) openTools(context.Context) error {
	s := j.Settings
	j.env.Delete(tools.URLVar)
	j.env.Delete(tools.TokenVar)
	j.tools.server = tools.NewServer(tools.Config{
		Sandbox: j.sandbox, Env: j.env.List(), Dir: j.dir,
		Policy:     policy.Policy{Mode: s.ToolMode, Rules: s.ToolRules, Workspace: j.workspace.Path},
		Hook:       s.PreToolHook,
		Unattended: j.hasAgent(),
		Redactor:   j.redactor,
		Limits:     task.Limits{MaxTasks: s.MaxTasks, Timeout: s.TaskTimeout, LogSize: s.TaskLogLimit},
		LogDir:     j.state.TempPath("tasks"),
		Version:    j.Version, Instructions: s.Instructions, About: j.describeSandbox, Tools: j.moreTools,
	})
	j.tools.session = j.tools.server.NewSession()
	return nil
}

func (j *job) listenForTools(context.Context) (err error) {
	j.tools.url, err = j.tools.server.Listen()
	return err
}

// topLevelEnv is the environment of the one command that holds the session's token.
func (j *job) topLevelEnv() []string {
	return append(j.env.List(), tools.URLVar+"="+j.tools.url, tools.TokenVar+"="+j.tools.session.Token())
}

func (j *job) serveStdio(ctx context.Context) error {
	err := j.tools.session.ServeStdio(ctx, j.Stdin, j.Stdout)
	if ctx.Err() != nil {
		j.conclude(cancelled, interrupt.ExitCode(ctx))
	}
	return err
}

// closeTools ends every task, so that none changes a file that is looked at next.
func (j *job) closeTools(context.Context) error {
	if j.tools.server != nil {
		j.tools.server.Close()
	}
	return nil
}
