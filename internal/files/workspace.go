// Package files is the supervisor's side of the file tools. It touches no file
// itself: workers inside the sandbox do, so they see what the shell sees. Here
// are the parts that need secrets or span calls: redaction, the tool rules,
// locks, and what each session has read.
package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/files/excerpt"
	"github.com/org/infraweaver/internal/files/worker"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/redact"
)

// maxShown bounds the text of one result, in bytes.
const maxShown = 40_000

// Options describe a sandbox's workspace.
type Options struct {
	Root            string // a real path
	Home            string // what ~ stands for
	Start           worker.Start
	Redactor        *redact.Redactor
	ReadBeforeWrite bool
}

// A Workspace serves all sessions of one sandbox. It is safe for concurrent use.
type Workspace struct {
	options Options
	workers *worker.Client
	locks   locks
}

// New returns a Workspace that has started no worker yet.
func New(o Options) *Workspace {
	return &Workspace{options: o, workers: worker.NewClient(o.Start), locks: locks{patience: lockTimeout}}
}

// Close ends the workers.
func (w *Workspace) Close() { w.workers.Close() }

// A Caller is who makes one call. Paths are given to it as the rules spell
// them: relative to the workspace if they lie in it.
type Caller struct {
	Seen *Seen // its session's
	// Permit judges where the path that was named really leads. It may ask a person.
	Permit func(ctx context.Context, path string) error
	// Allows judges a path that the call comes across. Nil allows all.
	Allows func(path string) bool
}

// locate returns the real path of a name, once the caller is permitted to use it.
func (w *Workspace) locate(ctx context.Context, c Caller, name string, follow bool) (string, error) {
	switch {
	case name == "":
		return "", errors.New("path is empty; give one relative to the workspace")
	case strings.ContainsRune(name, 0):
		return "", errors.New("path holds a NUL byte")
	case len(name) >= unix.PathMax:
		return "", fmt.Errorf("path is %d bytes long, and the limit is %d", len(name), unix.PathMax-1)
	}
	path, err := w.workers.Resolve(ctx, w.Absolute(name), follow)
	if err != nil {
		return "", fmt.Errorf("%s: %w", quoted(name), err)
	}
	return path, c.Permit(ctx, w.relative(path))
}

// Absolute returns a name as an absolute path. It is not cleaned: what ".."
// means depends on the symlinks before it.
func (w *Workspace) Absolute(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case name == "~" || strings.HasPrefix(name, "~/"):
		return w.options.Home + name[1:]
	}
	return w.options.Root + "/" + name
}

func (w *Workspace) relative(path string) string { return paths.Relative(w.options.Root, path) }

// shown is a path as results give it.
func (w *Workspace) shown(path string) string { return w.options.Redactor.String(w.relative(path)) }

// quoted keeps a file's name from passing for other lines of a result.
func quoted(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// about names the file that an error is about.
func (w *Workspace) about(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", quoted(w.shown(path)), err)
}

func (w *Workspace) filter(c Caller) worker.Filter {
	if c.Allows == nil {
		return nil
	}
	return func(path string) bool { return c.Allows(w.relative(path)) }
}

// cutter takes lines of up to width bytes. Its margin is rounded, so that it
// does not tell the worker a secret's length.
func (w *Workspace) cutter(width int) excerpt.Cutter {
	margin := 1 << 10
	for longest := w.options.Redactor.Longest(); margin < longest; {
		margin *= 4
	}
	return excerpt.Cutter{Width: width, Budget: maxShown, Margin: margin}
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
