// Package files is the supervisor's side of the file tools. It touches no file
// itself: workers inside the sandbox do, so they see what the shell sees. Here
// are the parts that need secrets or span calls: redaction, locks,
// and what each session has read.
package files

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	Path            string // the commands' PATH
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

// A Filter says whether the tool rules allow a path that a call comes across. Nil allows all.
type Filter = worker.Filter

// A Target is what a call names, resolved. The tool rules judge it, and the
// operation then acts on exactly that.
type Target struct {
	named string // absolute, and clean
	real  string
	slash bool // the name ended in one
}

// Paths returns what the tool rules must allow: the name, and where it leads.
func (t Target) Paths() []string { return slices.Compact([]string{t.named, t.real}) }

// Locate resolves a name inside the sandbox. Unless follow is set, a symlink in
// the last place stands for itself.
func (w *Workspace) Locate(ctx context.Context, name string, follow bool) (Target, error) {
	switch {
	case name == "":
		return Target{}, errors.New("path is empty; give one relative to the workspace")
	case strings.ContainsRune(name, 0):
		return Target{}, errors.New("path holds a NUL byte")
	case len(name) >= unix.PathMax:
		return Target{}, fmt.Errorf("path is %d bytes long, and the limit is %d", len(name), unix.PathMax-1)
	}
	path, err := w.workers.Resolve(ctx, w.absolute(name), follow)
	if err != nil {
		return Target{}, fmt.Errorf("%s: %w", quoted(name), err)
	}
	return Target{filepath.Clean(w.absolute(name)), path, strings.HasSuffix(name, "/")}, nil
}

// absolute returns a name as an absolute path. It is not cleaned: what ".."
// means depends on the symlinks before it.
func (w *Workspace) absolute(name string) string {
	switch {
	case filepath.IsAbs(name):
		return name
	case name == "~" || strings.HasPrefix(name, "~/"):
		return w.options.Home + name[1:]
	}
	return w.options.Root + "/" + name
}

// shown is a path as results give it.
func (w *Workspace) shown(path string) string {
	return w.options.Redactor.String(paths.Relative(w.options.Root, path))
}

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
