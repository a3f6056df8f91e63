package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/change"
	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/github"
	"github.com/org/infraweaver/internal/github/push"
	"github.com/org/infraweaver/internal/layout"
	"github.com/org/infraweaver/internal/paths"
)

func (j *job) pushes() bool { return j.github.admitted && j.github.Pushes() }

// beginPush notes where the work tree already differs from its commit.
func (j *job) beginPush(ctx context.Context) error {
	if !j.pushes() {
		return nil
	}
	if j.Settings.WorkspaceMode == config.WorkspaceReadOnly {
		return errors.New("publish: commit and pull-request need a workspace that can be changed, and workspace-mode or tool-mode makes it read-only; remove one of them")
	}
	j.changes.contents = true
	out, err := j.gitInside(ctx, `git rev-parse HEAD; git status --porcelain -z --no-renames --untracked-files=all --ignore-submodules`)
	if err != nil {
		return fmt.Errorf("publish: a change can be pushed only from a repository at the workspace's root: %w", err)
	}
	j.github.parent, out, _ = strings.Cut(out, "\n")
	j.github.dirty = map[string]bool{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > len("XY ") {
			j.github.dirty[entry[len("XY "):]] = true
		}
	}
	j.github.pointers = j.submodulePointers(ctx)
	return nil
}

// submodulePointers lists those that differ from the commit's. The change has none, so a command
// that hides one from this gains nothing; an honest one must not have half of its work pushed.
func (j *job) submodulePointers(ctx context.Context) string {
	out, _ := j.gitInside(ctx, `git diff -U0 --no-color --no-ext-diff --no-textconv --submodule=short --ignore-submodules=dirty "$1" | grep -a '^[+-]Subproject commit '`, j.github.parent)
	return out
}

// endPush takes the messages of the commits that were made inside. Without them, the request serves.
func (j *job) endPush(ctx context.Context) error {
	if !j.pushes() || !j.outcome.ran || j.outcome.conclusion != success {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, _ := j.gitInside(ctx, `git log -z --reverse --first-parent --no-merges --no-show-signature --max-count=50 --format=%B "$1"..HEAD`, j.github.parent)
	for message := range strings.SplitSeq(out, "\x00") {
		j.github.messages = append(j.github.messages, strings.TrimSpace(message))
	}
	j.github.movedPointer = j.submodulePointers(ctx) != j.github.pointers
	return nil
}

// publish does on GitHub what the publish setting lists.
func (j *job) publish(ctx context.Context) error {
	if !j.github.admitted {
		return nil
	}
	o := github.Outcome{Conclusion: string(j.outcome.conclusion), ExitCode: j.outcome.code, Result: j.outcome.result, FromAgent: j.hasAgent()}
	if j.hasAgent() || j.outcome.code == ExitRefused || j.outcome.conclusion == timedOut {
		o.Errors = j.outcome.errors
	}
	if j.pushes() && j.changes.found != nil {
		j.describeChange(&o)
	}
	published, err := j.github.Finish(ctx, o)
	for _, output := range [][2]string{
		{"comment-url", published.CommentURL}, {"commit-sha", published.CommitSHA},
		{"pull-request-url", published.PullRequestURL}, {"verdict", published.Verdict},
	} {
		if output[1] != "" {
			j.setOutput(output[0], output[1])
		}
	}
	if err != nil && ctx.Err() != nil {
		j.warnf("%v", err)
		return ctx.Err()
	}
	return err
}

// describeChange hands over the change, or why it must not be pushed. Protected paths that were
// not opened are no part of it, and the rest alone would not be what was asked for.
func (j *job) describeChange(o *github.Outcome) {
	c := j.changes.found
	o.Messages, o.HasPatch = j.github.messages, len(c.Patch) > 0
	o.Rules = push.Rules{HoldsSecret: j.redactor.Contains, Dirty: j.github.dirty, Protected: layout.ProtectedInWorkTree()}
	if file := j.Settings.ProfilePath(); file != "" {
		o.Rules.Protected = append(o.Rules.Protected, paths.Relative(j.workspace.Path, filepath.Clean(j.workspace.Abs(file))))
	}
	switch {
	case len(c.Protected) > 0:
		o.FilesErr = fmt.Errorf("%q is a protected path", c.Protected[0])
	case j.github.movedPointer:
		o.FilesErr = errors.New("it changes a submodule pointer")
	case c.TooLarge:
		o.FilesErr = fmt.Errorf("it is beyond the limit of %d MiB", change.MaxSize>>20)
	}
	for _, f := range c.Files {
		o.Files = append(o.Files, push.File{Path: f.Path, Mode: cmp.Or(f.NewMode, f.OldMode), Content: f.Content, Deleted: f.NewMode == "", Nested: f.Nested})
	}
}
