package files

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/walk"
	"github.com/org/infraweaver/internal/files/worker"
	"github.com/org/infraweaver/internal/paths"
)

// maxListed is how many entries a listing has at most.
const maxListed = 1000

// A Listing is a tree's entries, a folder before its content.
type Listing struct {
	Entries   []Entry `json:"entries"`
	Truncated bool    `json:"truncated"`
	Note      string  `json:"note,omitempty"`

	tree string
}

// An Entry is one line of a Listing.
type Entry struct {
	Path string    `json:"path"`
	Type disk.Kind `json:"type"`
}

func (l Listing) String() string { return l.tree }

// List returns what lies below a folder, down to depth levels; 0 means all.
func (w *Workspace) List(ctx context.Context, t Target, glob string, depth int, allowed Filter) (Listing, error) {
	tree, err := w.tree(t, glob)
	if err != nil {
		return Listing{}, err
	}
	tree.Depth = depth
	raw, err := w.workers.List(ctx, worker.ListQuery{Tree: tree, Glob: glob, Limit: maxListed, Budget: maxShown}, allowed)
	if err != nil {
		return Listing{}, w.about(tree.Root, err)
	}
	l := Listing{Entries: []Entry{}, Truncated: raw.Cut}
	lines := []string{quoted(strings.TrimSuffix(w.shown(tree.Root), "/")) + "/"}
	for _, e := range raw.Entries {
		entry := Entry{w.shown(e.Path), e.Kind}
		l.Entries = append(l.Entries, entry)
		lines = append(lines, strings.Repeat("  ", min(max(e.Depth, 0), maxListed))+entry.label())
	}
	switch {
	case raw.Depth > 0:
		l.Note = fmt.Sprintf("[Cut to %s to fit. List a folder, or give a glob, to see more.]", plural(raw.Depth, "level", "levels"))
	case raw.Cut:
		l.Note = fmt.Sprintf("[Cut after %d entries. List a folder, or give a narrower glob, to see more.]", len(l.Entries))
	case len(l.Entries) == 0:
		l.Note = "[No entries.]"
	}
	l.tree = strings.TrimSuffix(strings.Join(append(lines, l.Note), "\n"), "\n")
	return l, nil
}

func (e Entry) label() string {
	switch name := quoted(filepath.Base(e.Path)); e.Type {
	case disk.File:
		return name
	case disk.Folder:
		return name + "/"
	default:
		return fmt.Sprintf("%s (%s)", name, e.Type)
	}
}

// tree returns what a listing or a grep covers.
func (w *Workspace) tree(t Target, glob string) (walk.Tree, error) {
	if _, err := walk.ParseGlob(glob); err != nil {
		return walk.Tree{}, err
	}
	if !paths.Within(t.real, w.options.Root) {
		return walk.Tree{Root: t.real, Top: t.real}, nil
	}
	return walk.Tree{Root: t.real, Top: w.options.Root}, nil
}
