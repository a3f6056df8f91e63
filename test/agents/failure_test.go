package agents

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

func TestWrongKey(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		s.model.Then(model.Fail(401).Forever())
		wantFailure(t, s.run(nil), "rejected the key", "401", "api-key")
		// Left alone, some CLIs would try again for minutes.
		if n := len(s.model.Requests()); n != 1 {
			t.Errorf("the wrong key was tried %d times", n)
		}
	})
}

func TestRateLimit(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		s.model.Then(model.Fail(429).Forever())
		wantFailure(t, s.run(nil), "rate limit", "429")
	})
}

func TestCutStream(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		s.model.Then(model.Cut().Forever())
		wantFailure(t, s.run(nil).Sets("result", ""), "cut off")
	})
}

func TestAFailureThatPassesIsForgiven(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", model.Fail(500), model.Say("Done."))
	wantTurns(t, s.run(nil).OK().Sets("result", "Done.").Says("HTTP 500"), 1)
}

func TestSpentBudget(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		s.model.Then(model.Shell("echo more >>work.txt").Forever())
		res := s.run(testkit.Inputs{"token-budget": "200"}).Sets("changed-files", `["work.txt"]`)
		wantFailure(t, res, "token-budget is spent", "220 of 200")
		testkit.Lacks(t, strings.Join(res.Annotations("warning"), "\n"), "the broker for")
		testkit.Lacks(t, res.Outputs["blocked-hosts"], `"broker"`)
		wantTurns(t, res, 2)
	})
}

func TestMaxTurns(t *testing.T) {
	s := newScene(t, testkit.Default(), "codex", model.Shell("true"), model.Say("Just in time."), model.Shell("true").Forever())
	s.run(testkit.Inputs{"max-turns": "2"}).OK()
	res := s.run(testkit.Inputs{"max-turns": "2"})
	wantFailure(t, res, "max-turns is spent")
	testkit.Lacks(t, res.Outputs["blocked-hosts"], `"broker"`)
	wantTurns(t, res, 2)
}

// standIn puts a script on PATH in Claude Code's place, for what the real one cannot be made to do.
func standIn(t *testing.T, script string, steps ...model.Step) *scene {
	r := testkit.NewRunner(t, testkit.Default())
	r.WriteFile(r.Home+"/bin/claude", "#!/bin/bash\n"+script)
	r.AddPath(r.Home + "/bin")
	return &scene{r, t, "claude", model.Start(t, steps...)}
}

const claimSuccess = `echo '{"type":"result","subtype":"success","result":"Fine."}'`

func TestExitStatusZeroIsNotSuccess(t *testing.T) {
	const ask = `curl -s -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' "$ANTHROPIC_BASE_URL/v1/messages" -d '{}';`
	for cause, script := range map[string]string{
		"HTTP 500":                   ask + claimSuccess,
		"never reached":              claimSuccess,
		"Overloaded":                 `echo '{"type":"result","subtype":"success","is_error":true,"result":"Overloaded"}'`,
		"had finished: no such flag": "echo no such flag >&2",
	} {
		t.Run(cause, func(t *testing.T) { wantFailure(t, standIn(t, script, model.Fail(500)).run(nil), cause) })
	}
}

func TestARefusedRequestIsABlock(t *testing.T) {
	s := standIn(t, `curl -s -o refusal -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/files"`)
	testkit.Contains(t, s.run(nil).Outputs["blocked-hosts"], `"broker"`, "GET /files")
	testkit.Contains(t, s.ReadFile("refusal"), `"message":"Blocked by infraweaver: GET /files`)
}

func TestRealAgentThatNeverReachedOurServer(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", model.Say("Done."))
	wantFailure(t, s.run(testkit.Inputs{"agent-args": "--safe-mode"}), "never reached")
}

func TestTimeout(t *testing.T) {
	s := standIn(t, "sleep 600")
	s.run(testkit.Inputs{"timeout": "1s"}).Exits(124).Sets("conclusion", "timed-out")
}

func TestCancel(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", runShell("touch started; sleep 600"))
	p := s.StartAction(s.inputs(nil))
	testkit.Eventually(t, "the command to start", func() bool { return s.Exists("started") || p.Ended() })
	p.Signal(os.Interrupt)
	wantTurns(t, p.Wait().Exits(128+int(syscall.SIGINT)).Sets("conclusion", "cancelled"), 1)
}

func TestRefusedSettings(t *testing.T) {
	for cause, inputs := range map[string]testkit.Inputs{
		"api-key":              {"api-key": ""},
		"nothing to do":        {"prompt": ""},
		"missing.md":           {"prompt-file": "missing.md"},
		"not both":             {"run": "true"},
		"without agent":        {"agent": "", "run": "true"},
		"https":                {"base-url": "http://gateway.example.com"},
		"output-schema":        {"output-schema": `{"type":`},
		"another document":     {"output-schema": `{"$ref":"https://example.com/schema.json"}`},
		"agent-version":        {"agent-version": "file:../evil"},
		"anthropic/NAME":       {"agent": "opencode", "model": "mystery"},
		"out of the workspace": {"prompt-file": "link.md"},
	} {
		t.Run(cause, func(t *testing.T) {
			s := standIn(t, "touch ran")
			s.Step("ln -s ~/.npmrc link.md")
			s.run(inputs).Exits(125).Says(cause).Hides(model.Key, testkit.HomeSecret)
			if s.Exists("ran") {
				t.Error("the agent ran")
			}
		})
	}
}
