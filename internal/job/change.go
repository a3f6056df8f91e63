package job

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/org/infraweaver/internal/change"
)

// changes is what the command did to the work tree.
type changes struct {
	// contents is set by a step that needs each file's new content. It must come before beginChange.
	contents bool
	tracker  *change.Tracker
	// found is nil if nobody asked, if there is no repository, or after a cancel or an error.
	found *change.Change
}

func (j *job) wantsChange() bool { return j.wantsReport() || j.Patch != "" || j.changes.contents }

func (j *job) beginChange(ctx context.Context) (err error) {
	switch {
	case !j.wantsChange():
		return nil
	case len(j.layout.Repos) == 0:
		j.noticef("The workspace holds no git repository, so there is no change to report and no patch.")
		return nil
	case j.layout.Unchangeable:
		return nil
	}
	j.changes.tracker, err = change.Begin(ctx, j.sandbox, change.Scope{
		Workspace: j.workspace.Path, Repos: j.layout.Repos, Hidden: j.layout.Hidden, Protected: j.layout.Protected, Open: j.layout.Writable,
	})
	if err != nil {
		j.changes.tracker = nil
		return j.changeFailed(ctx, err)
	}
	return nil
}

// changeFailed ends the run only where the patch is what it is for.
func (j *job) changeFailed(ctx context.Context, err error) error {
	err = fmt.Errorf("the change cannot be found, so there is no patch: %w", err)
	if ctx.Err() != nil || j.Patch != "" || j.changes.contents || j.layout.ThrowAway {
		return err
	}
	j.warnf("%v", err)
	return nil
}

// endChange needs every other command to have ended.
func (j *job) endChange(ctx context.Context) (err error) {
	if !j.outcome.ran || !j.wantsChange() {
		return nil
	}
	j.removeResult(j.Patch) // an older one must not be taken for this run's
	if ctx.Err() != nil {
		return nil
	}
	c := new(change.Change)
	if j.changes.tracker != nil {
		if c, err = j.changes.tracker.End(ctx, j.redactor, j.changes.contents); err != nil {
			return j.changeFailed(ctx, err)
		}
		j.changes.found = c
	} else if len(j.layout.Repos) > 0 && !j.layout.Unchangeable {
		return nil
	}
	if err := j.listChange(c); err != nil {
		return err
	}
	switch {
	case len(c.AddsSecret) > 0:
		return fmt.Errorf("there is no patch, because the command wrote a known secret into %s; a patch cannot be redacted", j.few(c.AddsSecret))
	case c.ShowsSecret:
		return j.noPatch("it would quote a known secret that was in a changed file before; put that file in hide-paths or .gitignore")
	case c.TooLarge:
		return j.noPatch(fmt.Sprintf("the change is beyond the limit of %d MiB; put build results in .gitignore", change.MaxSize>>20))
	}
	return j.writePatch(c.Patch)
}

// noPatch fails the run only if the change is lost with it.
func (j *job) noPatch(reason string) error {
	if j.layout.ThrowAway {
		return fmt.Errorf("there is no patch, and the scratch workspace is gone, because %s", reason)
	}
	j.warnf("There is no patch, because %s. The workspace is left as it is.", reason)
	return nil
}

func (j *job) listChange(c *change.Change) error {
	const mostInSummary = 50
	names := make([]string, len(c.Files))
	var summary strings.Builder
	for i, f := range c.Files {
		names[i] = j.redactor.String(f.Path)
		if i < mostInSummary {
			fmt.Fprintf(&summary, "- %s %s\n", f.Status, j.code(f.Path))
		} else if i == mostInSummary {
			fmt.Fprintf(&summary, "- and %d more\n", len(c.Files)-i)
		}
	}
	if len(names) > 0 {
		j.summary.add(fmt.Sprintf("**%s changed**\n\n%s", count(len(names), "file"), summary.String()))
	}
	if len(c.Protected) > 0 {
		j.warnf("Left out of the change, since they are protected: %s.", j.few(c.Protected))
	}
	j.report.ChangedFiles = names
	list, err := json.Marshal(names)
	j.setOutput("changed-files", string(list))
	return err
}

// writePatch gives the command line an empty file for no change.
func (j *job) writePatch(patch []byte) error {
	file := j.Patch
	if j.Action && len(patch) > 0 {
		file = j.state.File("changes.patch")
	}
	if file != "" {
		if err := j.writeResult(file, patch); err != nil {
			return fmt.Errorf("write the patch: %w", err)
		}
	}
	j.setOutput("patch-file", file)
	return nil
}
