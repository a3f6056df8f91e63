package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

// childMark is in each subagent's prompt, and picks its script.
const childMark = "Child task."

func spawn(more string) model.Step {
	return model.Call("spawn_subagent", `{"prompt":"`+childMark+`"`+more+`}`)
}

// lastOf returns the last request of the subagent, or of its parent.
func (s *scene) lastOf(child bool) (last model.Request) {
	s.t.Helper()
	for _, r := range s.model.Requests() {
		if strings.Contains(r.Prompt, childMark) == child {
			last = r
		}
	}
	if last.Path == "" {
		s.t.Fatalf("no request with child = %v", child)
	}
	return last
}

func taskID(result string) string {
	match := regexp.MustCompile(`task_id\W+([\w-]+)`).FindStringSubmatch(result)
	if match == nil {
		return "none"
	}
	return match[1]
}

func TestSubagentAnswers(t *testing.T) {
	eachAgent(t, func(t *testing.T, s *scene) {
		// Some CLIs attach a file that the prompt mentions, which would get round the rules for reading.
		mention := childMark + " See @" + s.WriteFile("ruled.txt", "only through our tools") + " now."
		s.model.Then(model.Call("spawn_subagent", `{"prompt":`+model.Quote(mention)+`}`), model.Say("Done."))
		s.model.On(childMark, model.Shell("touch "+s.Path("by-shell")), runShell("echo child >child.txt"), model.Say("The child's answer."))
		res := s.run(nil).OK().Sets("result", "Done.").Sets("changed-files", `["child.txt"]`).Says("subagent 1: ▸ run_shell echo child")
		testkit.Contains(t, s.lastOf(false).LastResult(), "The child's answer.")
		testkit.Lacks(t, s.lastOf(true).Body, "only through our tools")
		wantTurns(t, res, 5)
	})
}

func TestSubagentIsConfined(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude")
	var parentsTask string
	killParentsTask := model.Decide(func(model.Request) model.Step { return model.Call("task_kill", `{"task_id":"`+parentsTask+`"}`) })
	s.model.Then(
		model.Call("run_shell", `{"command":"sleep 600 # of the parent","background":true}`),
		model.Decide(func(r model.Request) model.Step {
			parentsTask = taskID(r.LastResult())
			return spawn(`,"tools":["*"]`)
		}),
		runShell("flock -n lock echo the-lock-is-free"),
		killParentsTask,
		model.Say("Done."),
	)
	s.model.On(childMark,
		model.Call("task_list", `{}`),
		killParentsTask,
		runShell("rm README.md"),
		model.Call("run_shell", `{"command":"flock lock sh -c 'touch held; sleep 600'","background":true}`),
		runShell("until [ -e held ]; do sleep 0.1; done; flock -n lock true || echo the-lock-is-held"),
		model.Say("Finished."),
	)
	s.run(testkit.Inputs{"tool-rules": "deny run_shell(rm README.md)\nallow run_shell\ndeny task_input"}).OK()

	child, parent := s.lastOf(true), s.lastOf(false)
	testkit.Lacks(t, strings.Join(child.Tools, " "), "spawn_subagent", "task_input", "Bash")
	testkit.Lacks(t, child.Results[0], "of the parent")
	testkit.Contains(t, child.Results[1], "not found")
	testkit.Contains(t, child.Results[4], "the-lock-is-held")
	testkit.Contains(t, parent.Results[2], "the-lock-is-free")
	testkit.Contains(t, parent.Results[3], "killed")
	if !s.Exists("README.md") {
		t.Error("the subagent got round its parent's rule")
	}
}

func TestSubagentGetsOnlyTheNamedTools(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude",
		spawn(`,"tools":["task_input"]`), spawn(`,"tools":["spawn_subagent"]`), spawn(`,"tools":["task_list"]`), model.Say("Done."))
	s.model.On(childMark, model.Say("Finished."))
	s.run(testkit.Inputs{"tool-rules": "deny task_input"}).OK()
	results := s.lastOf(false).Results
	testkit.Contains(t, results[0], "cannot have task_input")
	testkit.Contains(t, results[1], "cannot have spawn_subagent")
	if tools := s.lastOf(true).Tools; len(tools) != 1 || !strings.HasSuffix(tools[0], "task_list") {
		t.Errorf("the subagent was offered %v", tools)
	}
}

func TestBackgroundSubagentIsAnnounced(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude")
	var id string
	s.model.Then(spawn(`,"background":true`), model.Decide(func(r model.Request) model.Step {
		switch last := r.LastResult(); {
		case len(r.Results) == 1:
			id = taskID(last)
		case strings.Contains(last, "The child's answer."):
			return model.Say("Done.")
		case strings.Contains(last, id+" has ended"):
			return model.Call("task_output", `{"task_id":"`+id+`"}`)
		}
		return runShell("sleep 1")
	}).Forever())
	s.model.On(childMark, model.Say("The child's answer."))
	s.run(testkit.Inputs{"max-turns": "90"}).OK().Sets("result", "Done.")
}

func TestSubagentHasATimeLimit(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", spawn(`,"timeout":2`), model.Say("Done."))
	s.model.On(childMark, runShell("sleep 600"))
	s.run(nil).OK()
	testkit.Contains(t, s.lastOf(false).LastResult(), "124")
}

func TestSubagentsFailureIsNotTheParents(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", spawn(""), model.Say("Done."))
	s.model.On(childMark, model.Fail(429).Forever())
	s.run(nil).OK()
	testkit.Contains(t, s.lastOf(false).LastResult(), "rate limit")
}

func TestSubagentDrawsOnTheSameBudget(t *testing.T) {
	s := newScene(t, testkit.Default(), "claude", spawn(""), model.Say("Done."))
	s.model.On(childMark, runShell("true").Forever())
	res := s.run(testkit.Inputs{"max-turns": "3"})
	wantFailure(t, res, "max-turns is spent")
	wantTurns(t, res, 3)
}
