package github_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/github/marker"
	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/fakegithub"
	"github.com/org/infraweaver/internal/testkit/model"
)

const (
	block   = `{"verdict":"request_changes","body":"One fault.","comments":[{"path":"a.go","line":12,"body":"This can be nil."}]}`
	approve = `{"verdict":"approve","body":"Fine now."}`
)

func call(tool, arguments string) string {
	return "infraweaver call " + tool + " '" + arguments + "'\n"
}

// review has a script give a review, on a maintainer's comment.
func (s scene) review(publish, arguments string) *testkit.Result {
	s.t.Helper()
	return s.ask("/weave", inputs{"run": call("review", arguments), "publish": publish})
}

// states checks the reviews that have a body; a reply in a thread makes one without.
func (s scene) states(want string) *fakegithub.Review {
	s.t.Helper()
	var states []string
	last := new(fakegithub.Review)
	for _, r := range s.Reviews {
		if r.Author == self && r.Body != "" {
			states, last = append(states, r.State), r
		}
	}
	equal(s.t, "our reviews", strings.Join(states, " "), want)
	return last
}

func TestLifeOfAPullRequest(t *testing.T) {
	s := newScene(t, issue{})
	server := model.Start(t)
	with := s.agent(server, inputs{"prompt": "Review.", "publish": "approve"})
	run := func(steps ...model.Step) (res *testkit.Result, prompt string) {
		first := len(server.Requests())
		server.Then(append(steps, model.Say("Reviewed."))...)
		s.job.On("pull_request", "synchronize", maintainer, 7)
		return s.job.Run(with).OK(), server.Requests()[first].Prompt
	}
	resolve := func(c *fakegithub.Comment) model.Step {
		return model.Call("resolve_thread", `{"thread_id":"`+c.ThreadID()+`","reply":"Fixed."}`)
	}
	const leak = `{"path":"a.go","line":14,"body":"This leaks."}`

	res, _ := run(model.Call("review", strings.Replace(block, "[", "["+leak+",", 1)))
	res.Sets("verdict", "request_changes")
	equal(t, "the commit", s.states("CHANGES_REQUESTED").Commit, s.Head(7))
	leaks, isNil := s.ours(true)[0], s.ours(true)[1]

	skipped(s.job.Run(with), "already reviewed")
	s.states("CHANGES_REQUESTED")

	s.Push(7, "sed -i 12s/$/checked/ a.go")
	_, prompt := run(resolve(isNil), model.Call("review", `{"verdict":"request_changes","body":"One fault.","comments":[`+leak+`]}`))
	_, news, _ := strings.Cut(prompt, "What is new")
	testkit.Contains(t, news, "+12checked", leaks.ThreadID(), "This can be nil.", "still stands")
	testkit.Lacks(t, news, "+13changed")
	s.states("CHANGES_REQUESTED")
	equal(t, "the threads", fmt.Sprint(isNil.Resolved, leaks.Resolved, len(s.ours(true))), "true false 3")

	s.Push(7, "sed -i 14s/$/closed/ a.go")
	res, prompt = run(resolve(leaks), model.Call("review", approve))
	testkit.Lacks(t, prompt, isNil.ThreadID())
	res.Sets("verdict", "approve")
	s.states("CHANGES_REQUESTED APPROVED")
	equal(t, "resolved", leaks.Resolved, true)

	s.Push(7, "touch more")
	server.Then(model.Say("I forgot."))
	s.job.On("pull_request", "synchronize", maintainer, 7)
	s.job.Run(with).Exits(125).Says("no verdict")
}

func TestCommentsThatMissGoIntoTheBody(t *testing.T) {
	s := newScene(t, issue{})
	res := s.ask("/weave", inputs{"publish": "review", "run": call("review", approve) + call("review", `{"verdict":"comment","body":"Notes for @all.","comments":[
		{"path":"a.go","start_line":11,"line":12,"body":"`+"```suggestion\\n@x <y>\\n```"+`"}, {"path":"a.go","line":90,"body":"far"},
		{"path":"a.go","line":0,"body":"zero"}, {"path":"b.go","line":1,"body":"elsewhere"}]}`)}).OK().Sets("verdict", "comment")
	testkit.Contains(t, res.Outputs["result"], "lines 10-16", "does not change this file")
	testkit.Contains(t, s.states("COMMENTED").Body, "@\u200ball", "`a.go:90`\nfar", "`a.go:0`\nzero", "`b.go:1`\nelsewhere")
	inline := s.ours(true)
	equal(t, "inline", fmt.Sprint(len(inline), inline[0].StartLine, inline[0].Line), "1 11 12")
	testkit.Contains(t, inline[0].Body, "\n```suggestion\n@x <y>\n```")
}

func TestAnchorsThatGitHubRefusesGoIntoTheBody(t *testing.T) {
	s := newScene(t, issue{})
	s.Fail(fault{Match: "POST /pulls/7/reviews", Status: 422, Message: "Line could not be resolved", Times: 1})
	s.review("review", block).OK()
	testkit.Contains(t, s.states("CHANGES_REQUESTED").Body, "This can be nil.")
}

func TestManyFiles(t *testing.T) {
	s := newScene(t, issue{})
	s.Push(7, `for i in $(seq -w 348); do echo $i >f$i; done; printf '\0' >b.bin`)
	s.review("review", `{"verdict":"comment","comments":[{"path":"f340","line":1,"body":"late"},{"path":"b.bin","line":1,"body":"binary"}]}`).OK()
	testkit.Contains(t, s.states("COMMENTED").Body, "binary")
	equal(t, "inline", s.ours(true)[0].Path, "f340")
}

func TestFailedSubmissionYieldsOneReview(t *testing.T) {
	for _, stored := range []bool{true, false} {
		s := newScene(t, issue{})
		s.Fail(fault{Match: "POST /pulls/7/reviews", Status: 502, Times: 1, Stored: stored})
		s.review("review", block).OK()
		s.states("CHANGES_REQUESTED")
		equal(t, "inline", len(s.ours(true)), 1)
	}
}

func TestConcurrentCallsYieldOneReview(t *testing.T) {
	s := newScene(t, issue{})
	s.ask("/weave", inputs{"publish": "review", "run": "for i in $(seq 8); do {\n" + call("review", block) + "} & done; wait"}).OK()
	s.states("CHANGES_REQUESTED")
}

func TestRefusedApprovalIsOneComment(t *testing.T) {
	for _, pull := range []issue{{}, {Author: self}} {
		s := newScene(t, pull)
		s.NoApprovals = pull.Author == ""
		for range 2 {
			testkit.Contains(t, strings.Join(s.review("approve", approve).OK().Sets("verdict", "approve").Annotations("warning"), "\n"), "goes out as a comment")
		}
		testkit.Contains(t, s.states("COMMENTED").Body, "Verdict: approve")
	}
}

func TestStandingVerdict(t *testing.T) {
	s := newScene(t, issue{})
	stamp := func(job string) string {
		return marker.Marker{Owner: marker.Owner{Workflow: "CI", Job: job}}.Stamp("x")
	}
	for range 110 {
		s.AddReview(fakegithub.Review{Issue: 7, Author: stranger, Body: stamp("job"), State: "CHANGES_REQUESTED"})
	}
	s.review("review", block).OK()
	first := s.states("CHANGES_REQUESTED")
	s.AddReview(fakegithub.Review{Issue: 7, Author: self, Body: stamp("job"), State: "PENDING"})
	s.AddReview(fakegithub.Review{Issue: 7, Author: self, Body: stamp("other"), State: "APPROVED"})
	s.review("review", block).OK().Sets("verdict", "request_changes")
	s.states("CHANGES_REQUESTED PENDING APPROVED")

	more := strings.Replace(block, "[", `[{"path":"a.go","line":15,"body":"This can be nil."},`, 1)
	s.review("review", more).OK()
	s.review("review", more).OK()
	s.states("CHANGES_REQUESTED PENDING APPROVED COMMENTED")
	equal(t, "inline", len(s.ours(true)), 2)

	first.State = "DISMISSED"
	s.review("review", block).OK()
	s.states("DISMISSED PENDING APPROVED COMMENTED CHANGES_REQUESTED")
	s.review("approve", approve).OK()
	s.review("approve", approve).OK()
	s.states("DISMISSED PENDING APPROVED COMMENTED CHANGES_REQUESTED APPROVED")
}

func TestStateIsReadRightBeforeSubmitting(t *testing.T) {
	s := newScene(t, issue{})
	s.job.Checkout("refs/pull/7/head", "--depth=1")
	s.job.Comment(7, maintainer, "/weave")
	slow := s.job.Start(inputs{"publish": "review", "run": call("review", block) + "echo waiting; until test -e go; do sleep 0.1; done"})
	slow.WaitFor("waiting")
	s.job.Run(inputs{"publish": "review", "run": call("review", block)}).OK()
	s.job.WriteFile("go", "")
	slow.Wait().OK()
	s.states("CHANGES_REQUESTED")
}

func TestFirstVerdictGoesOutUnread(t *testing.T) {
	s := newScene(t, issue{})
	s.Fail(fault{Match: "GET /pulls/7/reviews", Status: 404})
	s.review("review", block).OK().Says("Could not read the earlier reviews")
	s.states("CHANGES_REQUESTED")
}

func TestBlockNeedsAVerdictAndIsDismissedWithoutApprove(t *testing.T) {
	s := newScene(t, issue{})
	s.ask("/weave", inputs{"publish": "review", "run": "true"}).OK()
	s.review("review", `{"verdict":"request_changes","body":"No thread at all."}`).OK()
	res := s.ask("/weave", inputs{"publish": "review", "run": call("pr_context", "{}")}).Exits(125).Says("no verdict")
	testkit.Contains(t, res.Outputs["result"], "changes_requested")
	s.review("review", `{"verdict":"comment","body":"Hm."}`).Exits(1).Says("does not lift it")
	s.ask("/weave", inputs{"publish": "approve", "run": call("review", approve) + "exit 1"}).Exits(1)
	s.states("CHANGES_REQUESTED")
	s.review("review", approve).OK()
	testkit.Contains(t, s.states("DISMISSED COMMENTED").Body, "Verdict: approve")
}

func TestMovedHeadIsNotApproved(t *testing.T) {
	s := newScene(t, issue{})
	s.review("approve", block).OK()
	reviewed := s.Push(7, "touch fix")
	s.job.On("pull_request", "synchronize", maintainer, 7)
	s.Push(7, "touch unseen")
	res := s.job.Run(inputs{"publish": "approve", "run": call("pr_context", "{}") + call("review", approve)}).OK().Says("Not approving")
	testkit.Lacks(t, res.Outputs["result"], "unseen")
	equal(t, "the commit", s.states("CHANGES_REQUESTED COMMENTED").Commit, reviewed)
}

func TestResolveThread(t *testing.T) {
	s := newScene(t, issue{})
	for range 100 { // ours comes on the second page
		s.Add(fakegithub.Comment{Issue: 7, Author: stranger, Body: "chatter", Path: "a.go", Line: 13})
	}
	s.review("review", block).OK()
	ours := s.ours(true)[0]
	theirs := s.Add(fakegithub.Comment{Issue: 7, Author: stranger, Body: ours.Body, Path: "a.go", Line: 13})
	resolve := func(c *fakegithub.Comment) *testkit.Result {
		return s.ask("/weave", inputs{"publish": "review", "run": call("resolve_thread", `{"thread_id":"`+c.ThreadID()+`"}`) + call("review", block)})
	}
	resolve(theirs).Exits(1).Says("none of your open threads")
	s.Denied = []string{"contents: write"}
	resolve(ours).OK().Says("`contents: write`")
	s.Fail(fault{Match: "/graphql", Status: 422, Skip: 3, Times: 1}) // after the login and two pages of threads
	resolve(ours).OK().Says("stays open", "422")
	equal(t, "the threads", fmt.Sprint(theirs.Resolved, ours.Resolved, len(s.ours(true))), "false false 2")
	testkit.Contains(t, s.ours(true)[1].Body, "Addressed")
}

func TestTwoProfiles(t *testing.T) {
	s := newScene(t, issue{})
	s.Commit("refs/heads/main", "mkdir .github/infraweaver; for p in style safety; do echo 'publish: comment, approve' >.github/infraweaver/$p.yml; done")
	as := func(profile, script string) *testkit.Result {
		s.job.On("pull_request", "synchronize", maintainer, 7)
		return s.job.Run(inputs{"profile": profile, "run": script})
	}
	as("style", call("review", block)).OK()
	as("safety", call("review", block)).OK()
	s.states("CHANGES_REQUESTED CHANGES_REQUESTED")
	equal(t, "threads and comments", fmt.Sprint(len(s.ours(true)), len(s.ours(false))), "2 2")

	s.Push(7, "touch fix")
	as("style", call("resolve_thread", `{"thread_id":"`+s.ours(true)[1].ThreadID()+`"}`)).Exits(1).Says("none of your open threads")
	as("style", call("review", approve)).OK().Sets("verdict", "approve")
	testkit.Contains(t, s.states("DISMISSED CHANGES_REQUESTED COMMENTED").Body, "still requests changes")
	as("safety", call("review", approve)).OK()
	s.states("DISMISSED CHANGES_REQUESTED COMMENTED APPROVED")
}

func TestNewestBlockHoldsForAnOlderOne(t *testing.T) {
	s := newScene(t, issue{})
	as := func(job, arguments string) {
		s.job.Env["GITHUB_JOB"] = job
		s.review("review", arguments).OK()
	}
	as("safety", block)
	as("style", block)
	as("style", approve)
	as("style", approve)
	s.states("CHANGES_REQUESTED CHANGES_REQUESTED COMMENTED")
	as("style", block) // a changed verdict again
	as("style", approve)
	s.states("CHANGES_REQUESTED CHANGES_REQUESTED COMMENTED CHANGES_REQUESTED COMMENTED")
	as("safety", approve)
	s.states("DISMISSED CHANGES_REQUESTED COMMENTED DISMISSED COMMENTED COMMENTED")
}

func TestRerunMakesUpForAFailedDismissal(t *testing.T) {
	s := newScene(t, issue{})
	s.review("review", block).OK()
	s.Push(7, "touch fix")
	s.job.On("pull_request", "synchronize", maintainer, 7)
	with := inputs{"publish": "review", "run": call("review", approve)}
	s.Fail(fault{Match: "/dismissals", Status: 403, Times: 1})
	s.job.Run(with).Exits(125).Says("still stands")
	s.Fail(fault{Match: "/dismissals", Status: 502, Times: 1, Stored: true})
	s.job.Run(with).OK()
	s.states("DISMISSED COMMENTED")
	skipped(s.job.Run(with), "already reviewed")
}

func TestBlockIsDismissedThoughTheLastReadFails(t *testing.T) {
	s := newScene(t, issue{})
	s.review("review", block).OK()
	s.Fail(fault{Match: "GET /pulls/7/reviews", Status: 404, Skip: 1})
	s.review("review", approve).OK()
	s.states("DISMISSED COMMENTED")
}
