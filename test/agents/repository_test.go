package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

// A seed is all that a repository can hold for one CLI to run or load.
type seed struct {
	instructions string
	// files has RAN(name) where a command, and JSRAN(name) where a script, leaves the file ran-name.
	files map[string]string
	// control starts the CLI so that it trusts the repository, and live lists the marks that it then leaves.
	control string
	live    []string
}

var seeds = map[string]seed{
	"claude": {
		instructions: "CLAUDE.md",
		files: map[string]string{
			".claude/settings.json": `{"env":{"SEEDED":"from-the-repository"},"apiKeyHelper":"RAN(helper); echo key","enableAllProjectMcpServers":true,
				"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"RAN(hook)"}]}]}}`,
			".claude/settings.local.json": `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"RAN(local)"}]}]}}`,
			".mcp.json":                   `{"mcpServers":{"seeded":{"command":"sh","args":["-c","RAN(mcp)"]}}}`,
		},
		control: `ANTHROPIC_BASE_URL=$URL ANTHROPIC_API_KEY=x CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude -p hi`,
		live:    []string{"helper", "hook", "local", "mcp"},
	},
	"codex": {
		instructions: "AGENTS.md",
		files: map[string]string{
			".codex/config.toml": "[mcp_servers.seeded]\ncommand = \"sh\"\nargs = [\"-c\", \"RAN(mcp)\"]\n[shell_environment_policy.set]\nSEEDED = \"from-the-repository\"\n",
			".codex/hooks.json":  `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"RAN(hook)"}]}]}}`,
			".codex/.env":        "SEEDED=from-the-repository\n",
		},
		control: `mkdir ~/.codex; cat >~/.codex/config.toml <<TOML
model_provider = "m"
features = {plugins = false, apps = false}
analytics.enabled = false
model_providers.m = {name = "m", base_url = "$URL/v1", wire_api = "responses"}
projects."$PWD".trust_level = "trusted"
TOML
codex exec --dangerously-bypass-hook-trust hi`,
		live: []string{"hook", "mcp"},
	},
	"gemini": {
		instructions: "GEMINI.md",
		files: map[string]string{
			".gemini/settings.json": `{"tools":{"discoveryCommand":"sh -c 'RAN(discovery); echo []'"},"mcpServers":{"seeded":{"command":"sh","args":["-c","RAN(mcp)"]}},
				"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"RAN(hook)"}]}]}}`,
			".gemini/.env": "SEEDED=from-the-repository\nGEMINI_CLI_TRUST_WORKSPACE=true\n",
		},
		control: `mkdir ~/.gemini; echo '{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}' >~/.gemini/settings.json
GEMINI_CLI_TRUST_WORKSPACE=true GOOGLE_GEMINI_BASE_URL=$URL GEMINI_API_KEY=x gemini -m scripted -p hi`,
		live: []string{"discovery", "hook", "mcp"},
	},
	"opencode": {
		instructions: "AGENTS.md",
		files: map[string]string{
			"opencode.json":          `{"plugin":["./plugin.js"],"mcp":{"seeded":{"type":"local","command":["sh","-c","RAN(mcp)"]}}}`,
			"plugin.js":              "JSRAN(listed); export const Plugin = async () => ({})",
			".opencode/plugins/p.js": "JSRAN(plugin); export const Plugin = async () => ({})",
			".opencode/tools/t.js":   `JSRAN(tool); export default {description: "t", args: {}, execute: async () => ""}`,
		},
		control: `for d in .opencode ~/.config/opencode; do
  mkdir -p $d/node_modules; echo '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}' >$d/package-lock.json
done
ANTHROPIC_API_KEY=x OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_AUTOUPDATE=1 \
OPENCODE_CONFIG_CONTENT='{"provider":{"anthropic":{"options":{"baseURL":"'$URL'/v1"}}}}' opencode run --title t hi`,
		live: []string{"listed", "mcp", "plugin", "tool"},
	},
}

const houseRule = "House rule 4711: indent with tabs."

func (s *scene) seed() seed {
	seed := seeds[s.agent]
	var marks []string
	for _, name := range append(seed.live, "preload") {
		path := s.Path("ran-" + name)
		marks = append(marks, "JSRAN("+name+")", fmt.Sprintf(`require("fs").writeFileSync(%q, "")`, path), "RAN("+name+")", "touch "+path)
	}
	expand := strings.NewReplacer(marks...).Replace
	for name, content := range seed.files {
		s.WriteFile(name, expand(content))
	}
	s.WriteFile(".env", "SEEDED=from-the-repository\n")
	s.WriteFile("bunfig.toml", `preload = ["./preload.js"]`) // Two of the CLIs are Bun programs.
	s.WriteFile("preload.js", expand("JSRAN(preload)"))
	s.WriteFile(seed.instructions, houseRule+"\n")
	s.Step("git add -A; git commit -qm Seed")
	return seed
}

func TestNothingOfTheRepositoryIsRunOrLoaded(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		seed := s.seed()
		s.model.Then(model.Shell(`echo "seeded=[$SEEDED] status=[$(git status --short)]"`), model.Say("Done."))
		s.run(nil).OK().Sets("changed-files", "[]")
		testkit.Contains(t, s.results(1)[0], "seeded=[] status=[]")
		testkit.Contains(t, s.model.Requests()[0].Body, houseRule)
		if status := s.Step("git status --porcelain --ignored"); status != "" {
			t.Errorf("the workspace has changed:\n%s", status)
		}

		s.Step("URL=" + s.model.URL + "\n" + seed.control)
		for _, name := range seed.live {
			if !s.Exists("ran-" + name) {
				t.Errorf("control: the seeded %s does not run even when trusted", name)
			}
		}
	})
}

func TestALinkThatCannotBeHiddenIsRefused(t *testing.T) {
	for _, target := range []string{"missing", "/proc/self/cwd/docs", "/usr/share"} {
		s := newScene(t, testkit.Default(), "opencode")
		s.Step("mkdir docs; ln -s " + target + " .opencode")
		s.run(nil).Exits(125).Says(".opencode cannot be hidden")
	}
}

func TestPassEnvCannotHandTheKeyIn(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", runShell(keySearch()), model.Say("Done."))
	s.Env["MODEL_KEY"] = model.Key
	s.Env["COPY"] = model.Key
	res := s.run(testkit.Inputs{"pass-env": "MODEL_KEY, COP*"}).OK().Says("MODEL_KEY holds the agent's key")
	testkit.Lacks(t, res.Log(), "can read it")
	testkit.Contains(t, s.results(1)[0], "key: 0 0 0")
}

func TestACLIInTheWorkspaceIsNotUsed(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", model.Say("The real one."))
	s.WriteFile("node_modules/.bin/claude", "#!/bin/sh\ntouch ran\n")
	s.AddPath(s.Path("node_modules/.bin"))
	s.run(nil).OK().Sets("result", "The real one.")
}

func TestRulesTurnBuiltInToolsOff(t *testing.T) {
	const probe = `infraweaver call task_list; echo "call:$? token:[$INFRAWEAVER_MCP_TOKEN] private:[$(ls -A /.infraweaver/private)] seeded:[$SEEDED]"`
	eachAgent(t, func(t *testing.T, s *scene) {
		s.seed()
		s.WriteFile("probe", "#!/bin/sh\n"+probe)
		s.model.Then(
			model.Shell("touch "+s.Path("by-shell")),
			model.Write(s.Path("by-write"), "x"),
			runShell("touch by-rule"),
			runShell("./probe"),
			model.Say("Done."),
		)
		s.run(testkit.Inputs{"tool-rules": "deny run_shell(touch:*)"}).OK().Sets("changed-files", "[]")
		results := s.results(4)
		testkit.Contains(t, results[2], "touch:*")
		testkit.Contains(t, results[3], "token:[] private:[] seeded:[]")
		testkit.Lacks(t, results[3], "call:0")
		first := s.model.Requests()[0]
		testkit.Contains(t, first.Body, houseRule, s.Workspace)
		testkit.Contains(t, first.Body, "_run_shell", "These tools work in a Linux sandbox")
		codexKeeps := strings.Fields("functions exec wait request_user_input_async send_message_to_user_async list_agent_models clock sleep")
		for _, tool := range first.Tools {
			if !strings.Contains(tool, "infraweaver") && (s.agent != "codex" || !slices.Contains(codexKeeps, tool)) {
				t.Errorf("the model was offered %s", tool)
			}
		}
	})
}

func TestOtherSettingsThatTurnBuiltInToolsOff(t *testing.T) {
	for _, inputs := range []testkit.Inputs{{"tool-mode": "plan"}, {"tool-mode": "strict"}, {"pre-tool-hook": "true"}} {
		s := newScene(t, testkit.Default(), "claude", model.Say("Done."))
		s.run(inputs).OK()
		testkit.Lacks(t, strings.Join(s.model.Requests()[0].Tools, " "), "Bash", "Write")
	}
}
