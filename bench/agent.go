package main

import (
	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

func init() {
	register("agent", "Claude Code, for one command and an answer from a scripted model", benchAgent)
}

func benchAgent(b *B) {
	server := model.Start(b, model.Decide(func(r model.Request) model.Step {
		if len(r.Results) == 0 {
			return model.Shell("true")
		}
		return model.Say("Done.")
	}).Forever())
	r := testkit.NewRunner(b, testkit.Userns)
	claude := r.AddProgram("claude")
	r.Env["ANTHROPIC_API_KEY"], r.Env["ANTHROPIC_BASE_URL"] = model.Key, server.URL
	r.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	b.Compare(20,
		Contender{Name: "no sandbox", Run: timeProgram(r, claude, "-p", "--permission-mode", "bypassPermissions", "Go.")},
		Contender{Name: "infraweaver", Run: timeCLI(r, "run", "--agent", "claude", "--base-url", server.URL, "--prompt", "Go.")},
	)
}
