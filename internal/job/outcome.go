package job

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/org/infraweaver/internal/interrupt"
)

// The exit statuses that are not the command's own.
const (
	ExitTimedOut = 124
	ExitRefused  = 125
)

type conclusion string

const (
	success   conclusion = "success"
	failure   conclusion = "failure"
	timedOut  conclusion = "timed-out"
	cancelled conclusion = "cancelled"
	skipped   conclusion = "skipped"
)

// An outcome is how the run has gone so far, and what was said about it.
type outcome struct {
	conclusion conclusion
	code       int
	ran        bool   // the command has started
	result     string // redacted

	mu       sync.Mutex
	errors   []string
	warnings []string
}

// A skip is the error of a step that finds that there is nothing to run.
type skip struct{ reason string }

func (s skip) Error() string { return s.reason }

// conclude keeps the first thing that went wrong.
func (j *job) conclude(c conclusion, code int) {
	if j.outcome.conclusion == success {
		j.outcome.conclusion, j.outcome.code = c, code
	}
}

// fail records the error of a step, if there is one.
func (j *job) fail(ctx context.Context, err error) {
	switch s, isSkip := errors.AsType[skip](err); {
	case err == nil:
	case isSkip:
		j.noticef("Skipped: %s", s.reason)
		j.summary.add(fmt.Sprintf("Skipped: %s", j.markdown(s.reason)))
		j.conclude(skipped, 0)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		j.conclude(cancelled, interrupt.ExitCode(ctx))
	default:
		j.errorf("%v", err)
		j.conclude(failure, ExitRefused)
	}
}

// Our messages quote names that the repository or the command chose, so they are redacted too.

func (j *job) errorf(format string, args ...any) {
	j.console.Errorf("%s", j.note(&j.outcome.errors, format, args))
}

func (j *job) warnf(format string, args ...any) {
	j.console.Warningf("%s", j.note(&j.outcome.warnings, format, args))
}

func (j *job) noticef(format string, args ...any) {
	j.console.Noticef("%s", j.redactor.String(fmt.Sprintf(format, args...)))
}

func (j *job) note(list *[]string, format string, args []any) string {
	text := j.redactor.String(fmt.Sprintf(format, args...))
	j.outcome.mu.Lock()
	defer j.outcome.mu.Unlock()
	*list = append(*list, text)
	return text
}

// few joins untrusted names, of which there may be any number, of any length.
// It redacts before it cuts, since half a secret would not be recognised.
func (j *job) few(names []string) string {
	const most, longest = 20, 200
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		if name = j.redactor.String(name); len(name) > longest {
			name = strings.ToValidUTF8(name[:longest], "") + "…"
		}
		shown = append(shown, name)
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
