package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/org/infraweaver/internal/agent"
	"github.com/org/infraweaver/internal/interrupt"
	"github.com/org/infraweaver/internal/tools"
)

// exitAgentFailed is the status of a run whose agent did not finish.
const exitAgentFailed = 1

// runAgent is execute for an agent.
func (j *job) runAgent(ctx context.Context) error {
	ctx, cancel := j.withTimeout(ctx)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	j.equipAgent(func(reason error) { stop(agent.Fail(reason)) })

	j.keepHiddenOutOfGit(ctx)
	j.outcome.ran = true
	session := j.tools.session
	answer, err := j.converse(ctx, session, "", agent.Conversation{
		Prompt: j.agent.prompt, Schema: j.agent.schema, Args: j.Settings.AgentArgs, Restricted: j.restrictsAgent(),
		Env: j.topLevelEnv(),
	})
	session.Close() // Its subagents end with it, and then the usage is final.
	j.outcome.result = answer
	j.concludeAgent(err)
	if !j.Action && err == nil {
		fmt.Fprintln(j.console.Stdout(), answer)
	}
	return j.reportUsage()
}

func (j *job) equipAgent(stop func(error)) {
	a := &j.agent
	a.cli.Sandbox, a.cli.Model, a.cli.Redact = j.sandbox, j.Settings.Model, j.redactor.String
	a.cli.Grace = func(cause error) time.Duration {
		if errors.Is(cause, context.DeadlineExceeded) {
			return timeoutGrace
		}
		return cancelGrace
	}
	a.meter.Stop = stop
	a.meter.Notify = func(err error) { j.console.Infof("! %.1000s", j.redactor.String(err.Error())) }
	a.provider.Meter, a.provider.Router, a.provider.Ledger = &a.meter, j.network.router, j.network.ledger
}

func (j *job) concludeAgent(err error) {
	_, agentFailed := errors.AsType[agent.Failure](err)
	switch {
	case err == nil:
	case agentFailed:
		j.conclude(failure, exitAgentFailed)
		j.errorf("%.2000s", j.redactor.String(err.Error()))
	case errors.Is(err, context.DeadlineExceeded):
		j.conclude(timedOut, ExitTimedOut)
		j.errorf("The agent was stopped after %s; raise timeout if it needs longer.", j.Settings.Timeout)
	case j.cancel.Err() != nil:
		j.conclude(cancelled, interrupt.ExitCode(j.cancel))
	default:
		j.fail(j.cancel, err)
	}
}

// converse gives a conversation a broker of its own, the session's tools, and
// the log, where each of its lines starts with prefix.
func (j *job) converse(ctx context.Context, session *tools.Session, prefix string, c agent.Conversation) (string, error) {
	listener, err := j.sandbox.Listen(0)
	if err != nil {
		return "", fmt.Errorf("listen for the agent's model requests: %w", err)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	line, err := j.agent.provider.Open(listener, func(reason error) { giveUp(agent.Fail(reason)) })
	if err != nil {
		return "", err
	}
	defer line.Close()
	c.Broker, c.LastFailure = agent.Endpoint{URL: line.URL, Token: line.Placeholder}, line.LastFailure
	c.MCP, c.Connected = agent.Endpoint{URL: j.tools.url, Token: session.Token()}, session.Reached

	shown := j.console.Stderr()
	if j.Action {
		shown = j.console.Stdout()
	}
	c.Transcript, c.Events = redactedLines{j, prefix, shown}, redactedLines{j, "", j.logged()}
	stderr := j.redactor.Writer(j.logged())
	if j.Verbose {
		stderr = j.redactor.Writer(j.logged(j.console.Stderr()))
	}
	defer func() { _ = stderr.Close() }() // A reader that has gone misses only the end.
	c.Stderr = stderr
	return j.agent.cli.Run(ctx, c)
}

// redactedLines passes on writes of whole lines, each write in one piece, so
// that those of several conversations do not mix.
type redactedLines struct {
	job    *job
	prefix string
	to     io.Writer
}

func (w redactedLines) Write(p []byte) (int, error) {
	var out strings.Builder
	for line := range strings.Lines(w.job.redactor.String(string(p))) {
		out.WriteString(w.prefix + line)
	}
	_, err := io.WriteString(w.to, out.String())
	return len(p), err
}

// agentTools are the tools that only an agent's run has.
func (j *job) agentTools() []tools.Tool {
	if !j.hasAgent() {
		return nil
	}
	var spawned atomic.Int64
	return []tools.Tool{tools.SpawnSubagent(func(ctx context.Context, session *tools.Session, text string) (string, error) {
		prompt := agent.Prompt{Text: text}
		if err := prompt.Check(); err != nil {
			return "", err
		}
		return j.converse(ctx, session, fmt.Sprintf("subagent %d: ", spawned.Add(1)), agent.Conversation{Prompt: prompt, Env: j.env.List(), Restricted: true})
	})}
}
