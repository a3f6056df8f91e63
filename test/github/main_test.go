// Package github_test runs the real binary from a webhook's payload to the final state of a fake GitHub.
package github_test

import (
	"slices"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/fakegithub"
	"github.com/org/infraweaver/internal/testkit/model"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	maintainer = fakegithub.Maintainer
	stranger   = "stranger"
	self       = fakegithub.Self
)

type (
	inputs = testkit.Inputs
	issue  = fakegithub.Issue
	fault  = fakegithub.Fault
)

// A scene is a repository with pull request 7, whose diff shows lines 10 to 16 of a.go, and a job on main.
type scene struct {
	*fakegithub.Server
	job *fakegithub.Job
	t   *testing.T
}

func newScene(t *testing.T, pull issue) scene { return newSceneOn(t, testkit.Userns, pull) }

func newSceneOn(t *testing.T, l testkit.Launcher, pull issue) scene {
	gh := fakegithub.Start(t)
	gh.Commit("refs/heads/main", "seq 100 >a.go; echo deps/ >.gitignore; mkdir -p .github/workflows; echo 'on: push' >.github/workflows/ci.yml")
	if pull.Number = 7; pull.Branch == "" {
		pull.Branch = "feature"
	}
	gh.Open(pull, "sed -i 13s/$/changed/ a.go")
	return scene{gh, gh.Job(l), t}
}

func fork() issue { return issue{Fork: true, Author: stranger, Branch: "main"} }

// ask runs the action on a maintainer's comment on the pull request.
func (s scene) ask(text string, with inputs) *testkit.Result {
	s.t.Helper()
	s.job.Comment(7, maintainer, text)
	return s.job.Run(with)
}

// agent adds the settings for the real Claude Code CLI with a scripted model.
func (s scene) agent(server *model.Server, with inputs) inputs {
	s.job.AddProgram("claude")
	with["agent"], with["api-key"], with["base-url"] = "claude", model.Key, server.URL
	return with
}

// ours returns the comments by our login, in review threads or outside them.
func (s scene) ours(inThreads bool) (found []*fakegithub.Comment) {
	s.Do(func() {
		found = slices.DeleteFunc(slices.Clone(s.Comments), func(c *fakegithub.Comment) bool { return c.Author != self || (c.Path != "") != inThreads })
	})
	return found
}

// says checks our one comment.
func (s scene) says(texts ...string) *fakegithub.Comment {
	s.t.Helper()
	comments := s.ours(false)
	if len(comments) != 1 {
		s.t.Fatalf("want one comment of ours, got %d", len(comments))
	}
	testkit.Contains(s.t, comments[0].Body, texts...)
	return comments[0]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func skipped(res *testkit.Result, reason string) {
	res.OK().Sets("conclusion", "skipped").Sets("result", "").Says(reason)
}
