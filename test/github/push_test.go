package github_test

import (
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/model"
)

func committing(script string) inputs { return inputs{"run": script, "publish": "comment, commit"} }

func TestPublishedTreeIsTheHeadPlusTheChange(t *testing.T) {
	const change = `echo more >>a.go; chmod +x README.md; ln -s a.go link; printf '\0\377\r\n' >'b é.bin'; : >empty; printf 'a\r\n' >crlf
		rm gone; rm -r folder; echo file >folder; rm file; mkdir file; echo in >file/in; seq 50000 >large; mkdir -p deps many; touch deps/ignored
		for i in $(seq 110); do echo $i >many/$i; done`
	s := newScene(t, issue{Branch: "fix/#1-é%20"})
	head := s.Push(7, "mkdir folder; touch gone file folder/in")
	s.Git("update-ref", "refs/want", head)
	want := s.Commit("refs/want", change)
	s.Commit("refs/heads/main", "touch later")
	s.job.Checkout("refs/heads/main", "--depth=1")
	s.Fail(fault{Match: "PATCH /git/refs", Status: 502, Times: 1, Stored: true})

	res := s.ask("/weave tidy up\n\nFixes #3", committing(change)).OK().Sets("commit-sha", s.Head(7))
	equal(t, "the difference", s.Git("diff", "--raw", want, s.Head(7)), "")
	equal(t, "the commit", s.Git("log", "-1", "--format=%P %s", s.Head(7)), head+" tidy up")
	testkit.Contains(t, s.Git("log", "-1", "--format=%b", s.Head(7)), "Fixes issue #3")
	s.says("**Done**", "Pushed "+res.Outputs["commit-sha"])
}

func TestAgentLendsItsCommitMessages(t *testing.T) {
	s := newScene(t, issue{})
	server := model.Start(t, model.Shell("echo 1 >one; git add -A; git commit -qm 'Add one' -m 'For @you.'; echo 2 >two; git add -A; git commit -qm 'Add two'"), model.Say("Both added."))
	head := s.Head(7)
	s.ask("/weave add files", s.agent(server, inputs{"publish": "comment, commit"})).OK()
	equal(t, "the message", s.Git("log", "--format=%B", head+".."+s.Head(7)), "Add one\n\nFor @\u200byou.\n\nAdd two")
	equal(t, "the files", s.Git("diff", "--name-only", head, s.Head(7)), "one\ntwo")
	s.says("Both added.")
}

func TestCommitOnPullRequestEventLeavesTheBaseOut(t *testing.T) {
	s := newScene(t, issue{})
	head := s.Head(7)
	s.Commit("refs/heads/main", "sed -i 90s/$/base/ a.go")
	s.Commit("refs/pull/7/merge", "git merge -q --no-edit "+head)
	s.job.Checkout("refs/pull/7/merge", "--depth=1")
	s.job.On("pull_request", "synchronize", maintainer, 7)
	s.job.Run(committing("echo more >>a.go")).OK()
	equal(t, "the commit", s.Git("diff", "--numstat", head, s.Head(7)), "1\t0\ta.go")
}

func TestPushIsRefused(t *testing.T) {
	const secret = "canary-mask-77d1e0"
	for name, c := range map[string]struct {
		pull        issue
		script, why string
		before      func(scene)
	}{
		"failed":    {script: "exit 1", why: "did not succeed"},
		"fork":      {pull: fork(), why: "comes from a fork"},
		"closed":    {why: "is closed", before: func(s scene) { s.Issues[7].Closed = true }},
		"workflow":  {script: "echo x >.github/workflows/ci.yml", why: "protected path"},
		"profile":   {script: "mkdir .github/infraweaver; echo x >.github/infraweaver/a.yml", why: "protected path"},
		"submodule": {script: "git init -q lib; git -C lib -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a; git add lib", why: "submodule"},
		"secret":    {script: "echo " + secret + " >leak", why: "secret"},
		"denied":    {why: "`contents: write`", before: func(s scene) { s.Denied = []string{"contents: write"} }},
		"rejected": {why: "Protected branch", before: func(s scene) {
			s.Fail(fault{Match: "PATCH /git/refs", Status: 422, Message: "Protected branch update failed"})
		}},
		"default": {why: "default branch", before: func(s scene) {
			s.Git("update-ref", "refs/heads/release", "main~")
			s.Issues[7].Branch, s.Issues[7].Base = "main", "release"
			s.Commit("refs/heads/main", "touch x")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.pull)
			if c.before != nil {
				c.before(s)
			}
			refs := s.Git("for-each-ref")
			res := s.ask("/weave", inputs{"run": "echo work >work; " + c.script, "publish": "comment, commit, pull-request", "mask": secret, "git-mode": "scratch"}).Sets("conclusion", "failure").Hides(secret)
			equal(t, "the refs", s.Git("for-each-ref"), refs)
			s.says("**Failed", c.why)
			if name != "secret" {
				testkit.Contains(t, res.File("patch-file"), "+work")
			}
		})
	}
}

func TestBranchThatMovedIsNotOverwritten(t *testing.T) {
	s := newScene(t, issue{})
	s.job.On("pull_request", "synchronize", maintainer, 7)
	moved := s.Push(7, "touch theirs")
	res := s.job.Run(committing("test ! -e theirs; echo work >work")).Exits(125)
	equal(t, "the head", s.Head(7), moved)
	s.says("has moved", "patch-file")
	testkit.Contains(t, res.File("patch-file"), "+work")
}

func TestEarlierStepsEditsAreNotPushed(t *testing.T) {
	s := newScene(t, issue{})
	head := s.Head(7)
	s.job.Checkout("refs/pull/7/head", "--depth=1")
	s.job.Step("echo earlier >>a.go; echo earlier >untracked")
	s.ask("/weave", committing("echo more >>a.go")).Exits(125).Says("a.go", "before the run")
	s.ask("/weave", committing("echo more >>README.md")).OK()
	equal(t, "the files", s.Git("diff", "--name-only", head, s.Head(7)), "README.md")
}

func TestNoChangeNoCommit(t *testing.T) {
	s := newScene(t, issue{})
	s.ask("/weave", committing("true")).OK()
	s.says("No file changed")
	s.ask("/weave", inputs{"run": "touch a", "publish": "commit", "tool-mode": "plan"}).Exits(125).Says("read-only")
	equal(t, "writes", s.Count("POST /git/"), 0)
}

func TestPullRequestIsOpenedThenUpdated(t *testing.T) {
	s := newScene(t, issue{})
	s.Open(issue{Number: 8}, "")
	propose := func(script string) inputs { return inputs{"run": script, "publish": "comment, commit, pull-request"} }
	s.NoFilters = true
	s.job.Comment(8, maintainer, "/weave add a file")
	s.Fail(fault{Match: "POST /pulls", Status: 502, Times: 1, Stored: true})
	res := s.job.Run(propose("echo 1 >one; echo made one, fixes org/repo#3")).OK()
	opened := s.Issues[102]
	if opened == nil || opened.Base != "main" || opened.Title != "add a file" || !strings.HasPrefix(opened.Branch, "infraweaver/8-") {
		t.Fatalf("opened %+v", opened)
	}
	testkit.Contains(t, opened.Body, "#8", "made one, fixes issue org/repo#3")
	s.says(res.Outputs["pull-request-url"])
	first := s.Head(102)
	s.job.Checkout("refs/heads/main", "--depth=1")
	s.job.Run(propose("echo 1 >one")).OK().Sets("commit-sha", first)

	s.Commit("refs/heads/main", "touch later")
	s.job.Checkout("refs/heads/main", "--depth=1")
	s.job.Run(propose("echo 2 >two; echo made two")).OK().Sets("pull-request-url", res.Outputs["pull-request-url"])
	equal(t, "the files", s.Git("diff", "--name-only", "main..."+s.Head(102)), "two")
	equal(t, "the first parent", s.Git("rev-parse", s.Head(102)+"^"), first)
	equal(t, "issues and pull requests", len(s.Issues), 3)
	testkit.Contains(t, opened.Body, "made two")

	theirs := s.Push(102, "touch theirs")
	s.job.Run(propose("echo 3 >three")).Exits(125).Says("someone else's commit")
	equal(t, "the head", s.Head(102), theirs)
}
