package github_test

import (
	"strings"
	"testing"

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
	contains(t, parent, "__review")
	lacks(t, parent, "Bash")
	contains(t, child, "__run_shell")
	lacks(t, child, "__review", "__resolve_thread", "__progress")
}
