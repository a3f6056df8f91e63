package job

import (
	"context"
	"fmt"
	"time"

	"github.com/org/infraweaver/internal/docker"
	"github.com/org/infraweaver/internal/fswalk"
	"github.com/org/infraweaver/internal/gitguard"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/state"
)

// How long a sweep waits for the init of a killed run, which may have gigabytes to remove.
const (
	startPatience = 10 * time.Second
	cleanPatience = 2 * time.Minute
)

func (j *job) locateState() (string, error) {
	setting := j.Settings.StateDir
	if setting != "" {
		setting = j.workspace.Abs(setting)
	}
	return state.Locate(setting, j.outer, j.workspace.Path)
}

// openState sweeps first: what a killed run planted must not be taken for the user's own.
func (j *job) openState(context.Context) error {
	if j.state != nil {
		return nil
	}
	dir, err := j.locateState()
	if err != nil {
		return err
	}
	for _, swept := range state.Sweep(dir, startPatience) {
		j.reportFindings(swept.Findings)
		if swept.Unchecked || swept.Err != nil && j.Verbose {
			j.warnf("The run %s is left for `infraweaver clean`: %v", swept.ID, swept.Err)
		}
	}
	j.state, err = state.NewRun(dir, fswalk.Owner{UID: j.workspace.UID, GID: j.workspace.GID}, j.Action)
	return err
}

func (j *job) closeState(context.Context) error {
	if j.state == nil {
		return nil
	}
	if err := j.state.Close(!j.unclean); err != nil {
		j.warnf("clear %s: %v; `infraweaver clean` tries again", j.state.Path, err)
	}
	return nil
}

func (j *job) reportFindings(findings []gitguard.Finding) {
	const most = 20
	for i, f := range findings {
		if i == most {
			j.warnf("%d more were moved to the same folder.", len(findings)-most)
			break
		}
		f.Path, f.MovedTo = j.redactor.String(paths.Relative(j.workspace.Path, f.Path)), j.redactor.String(f.MovedTo)
		j.warnf("The command left %s: %s. It was moved to %s.", f.Reason, f.Path, f.MovedTo)
		j.report.Moved = append(j.report.Moved, f)
	}
}

// Clean clears what killed runs have left, and returns the exit status.
func Clean(ctx context.Context, r Request) int {
	j := newJob(ctx, r)
	j.proceed(ctx, j.clean)
	return j.outcome.code
}

func (j *job) clean(ctx context.Context) error {
	dir, err := state.Locate(j.Settings.StateDir, j.outer, "")
	if err != nil {
		return err
	}
	cleared := 0
	for _, swept := range state.Sweep(dir, cleanPatience) {
		j.reportFindings(swept.Findings)
		switch {
		case swept.Unchecked:
			j.fail(ctx, fmt.Errorf("the workspace of the run %s could not be checked: %w", swept.ID, swept.Err))
		case swept.Err != nil:
			j.warnf("The run %s was left as it is: %v", swept.ID, swept.Err)
		default:
			cleared++
		}
	}
	j.console.Infof("Cleared %s in %s.", count(cleared, "killed run"), dir)
	containers, err := docker.Sweep(ctx)
	if containers > 0 {
		j.console.Infof("Removed %s.", count(containers, "container"))
	}
	return err
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
