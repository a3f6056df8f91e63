package github_test

import (
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

func TestAnApproverHasOnlyOurToolsAndItsSubagentCannotPublish(t *testing.T) {
	s := newScene(t, issue{})
	server := model.Start(t, model.Call("spawn_subagent", `{"prompt":"Child task.","tools":["*"]}`), model.Call("review", approve), model.Say("Reviewed."))
	server.On("Child task.", model.Say("Looks fine."))
	s.job.On("pull_request", "synchronize", maintainer, 7)
	s.job.Run(s.agent(server, inputs{"prompt": "Review.", "publish": "approve"})).OK()

	requests := server.Requests()
	parent, child := strings.Join(requests[0].Tools, " "), strings.Join(requests[1].Tools, " ")
	testkit.Contains(t, parent, "__review")
	testkit.Lacks(t, parent, "Bash")
	testkit.Contains(t, child, "__run_shell")
	testkit.Lacks(t, child, "__review", "__resolve_thread", "__progress")
}
