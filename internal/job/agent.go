package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/agent"
	"github.com/org/infraweaver/internal/agent/provider"
	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/egress/broker"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/policy"
	"github.com/org/infraweaver/internal/redact"
)

// subscriptionPrefix starts the tokens that `claude setup-token` makes.
const subscriptionPrefix = "sk-ant-oat"

// agentRun is the job's part in a run with the agent setting.
type agentRun struct {
	// prompt is complete once the agent starts; steps before that may add to it.
	prompt agent.Prompt

	cli      agent.Agent
	schema   *agent.Schema
	provider provider.Provider
	meter    provider.Meter
}

func (j *job) hasAgent() bool { return j.Settings.AgentName != "" }

// restrictsAgent reports whether the CLI's built-in tools are off, since they would get round a setting.
func (j *job) restrictsAgent() bool {
	s := j.Settings
	return len(s.ToolRules) > 0 || s.ToolMode != policy.Default || s.PreToolHook != "" || s.Publishes(config.PublishApprove)
}

// checkAgent refuses bad agent settings before anything is installed or started.
func (j *job) checkAgent(ctx context.Context) error {
	if !j.hasAgent() {
		return j.refuseAgentSettings()
	}
	if j.Settings.Script != "" || len(j.Argv) > 0 {
		return errors.New("give either agent or a command to run, not both; prepare for the agent in an earlier step")
	}
	if !j.Settings.IsSet("git-mode") {
		j.Settings.GitMode = config.GitScratch
	}
	return each(ctx, j.chooseProvider, j.readKey, j.readPrompt, j.readSchema)
}

func (j *job) refuseAgentSettings() error {
	for _, name := range []string{"prompt", "prompt-file", "model", "base-url", "agent-version", "agent-args", "max-turns", "token-budget", "output-schema"} {
		if j.Settings.IsSet(name) {
			return fmt.Errorf("%s has no effect without agent; set agent to claude, codex, gemini or opencode, or remove it", name)
		}
	}
	return nil
}

func (j *job) chooseProvider(context.Context) (err error) {
	a, s := &j.agent, j.Settings
	if a.cli.Adapter, err = agent.Lookup(s.AgentName); err != nil {
		return err
	}
	if a.meter.API, err = a.cli.API(s.Model); err != nil {
		return err
	}
	a.meter.Limits = provider.Limits{Turns: int64(s.MaxTurns), Tokens: int64(s.TokenBudget)}
	url, err := a.meter.API.Upstream(s.BaseURL)
	if err != nil {
		return err
	}
	if a.provider.Upstream, err = broker.ParseUpstream(url); err != nil {
		return fmt.Errorf("base-url: %w", err)
	}
	return nil
}

func (j *job) readKey(context.Context) error {
	key, keyVar, isClaude := j.Settings.APIKey, j.agent.meter.API.KeyVar, j.Settings.AgentName == "claude"
	if !j.Action {
		key = cmp.Or(key, strings.TrimSpace(j.outer.Get(keyVar)))
		if isClaude {
			key = cmp.Or(key, strings.TrimSpace(j.outer.Get("CLAUDE_CODE_OAUTH_TOKEN")))
		}
	}
	isSubscription := strings.HasPrefix(key, subscriptionPrefix)
	switch {
	case key == "" && j.Action:
		return fmt.Errorf("api-key is empty; set it to a secret such as ${{ secrets.%s }}. Runs for pull requests from forks get no secrets", keyVar)
	case key == "":
		return fmt.Errorf("the agent needs a key; set %s or INFRAWEAVER_API_KEY", keyVar)
	case len(key) < redact.MinLength:
		return fmt.Errorf("api-key is shorter than %d characters, so it could not be redacted; if your gateway takes any key, give a longer one", redact.MinLength)
	}
	j.addSecrets(key)
	if isSubscription && !isClaude {
		return errors.New("api-key is a Claude subscription's token, which works only with agent: claude; give an API key")
	}
	j.agent.provider.Key, j.agent.cli.Subscription = key, isSubscription
	return nil
}

func (j *job) readPrompt(ctx context.Context) error {
	j.agent.prompt.Text = j.Settings.Prompt
	if name := j.Settings.PromptFile; name != "" {
		text, err := j.readTrusted(ctx, name, agent.MaxPrompt)
		if err != nil {
			return fmt.Errorf("prompt-file: %w", err)
		}
		j.agent.prompt.File = string(text)
	}
	return nil
}

func (j *job) readSchema(context.Context) (err error) {
	if j.Settings.OutputSchema != "" {
		j.agent.schema, err = agent.ParseSchema(j.Settings.OutputSchema)
	}
	return err
}

// placeAgent gets the CLI, and has the sandbox show it and hide what it must not load.
func (j *job) placeAgent(ctx context.Context) error {
	if !j.hasAgent() {
		return nil
	}
	if err := j.agent.prompt.Check(); err != nil {
		return err
	}
	j.agent.cli.Dirs = agent.Dirs(j.workspace.Path, j.dir)
	if !j.restrictsAgent() { // A restricted CLI does not start in the workspace.
		if err := j.hideFromAgent(); err != nil {
			return err
		}
	}
	return j.findAgent(ctx)
}

func (j *job) hideFromAgent() error {
	for _, dir := range j.agent.cli.Dirs {
		for _, name := range j.agent.cli.Hidden {
			path := filepath.Join(dir, name)
			r, err := paths.Resolve(path)
			// Such a link could lead to one place here, and to another inside or after a checkout.
			leaves := slices.ContainsFunc(r.Links, func(l paths.Link) bool { return !paths.Within(l.Path, j.workspace.Path) })
			switch {
			case err == nil && r.Info == nil && len(r.Links) == 0:
			case err != nil || r.Info == nil || leaves || !paths.Within(r.Path, j.workspace.Path):
				return fmt.Errorf("%s cannot be hidden from %s, which would load code from it: it is a link to nothing in the workspace; remove it",
					paths.Relative(j.workspace.Path, path), j.agent.cli.Name)
			default:
				j.Settings.HidePaths = append(j.Settings.HidePaths, path)
			}
		}
	}
	return nil
}

// keepHiddenOutOfGit stops the throw-away git folder from showing hidden files as
// deleted, which an agent would commit or try to repair.
func (j *job) keepHiddenOutOfGit(ctx context.Context) {
	if specs := j.hiddenPathspecs(); len(j.layout.Hidden) > 0 && len(specs) > 0 && j.layout.Modes.GitMode == config.GitScratch {
		// Where this fails, as without a repository, the files are hidden all the same.
		_, _ = j.gitInside(ctx, `git ls-files -z -- "$@" | git update-index -z --skip-worktree --stdin`, specs...)
	}
}
