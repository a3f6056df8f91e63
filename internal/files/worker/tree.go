package worker

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/walk"
)

// ListQuery asks for the entries of a tree.
type ListQuery struct {
	Tree   walk.Tree
	Glob   string
	Limit  int // entries
	Budget int // bytes of their paths
}

// Listing is a tree's entries, a folder before its content.
type Listing struct {
	Entries []walk.Entry
	Cut     bool
	// Depth is how many levels are listed in full, if levels were dropped to fit.
	Depth int
}

// list gives up the deepest levels before it gives up the end of the
// alphabet, so that a large tree still shows its shape.
func list(q ListQuery, allowed Filter) (Listing, error) {
	glob, err := walk.ParseGlob(q.Glob)
	if err != nil {
		return Listing{}, err
	}
	if q.Glob != "" {
		return q.collect(glob, allowed)
	}
	var fits Listing
	level := q
	for level.Tree.Depth = 1; ; level.Tree.Depth++ {
		next, err := level.collect(glob, allowed)
		switch depth := level.Tree.Depth; {
		case err == nil && next.Cut && depth > 1:
			return Listing{Entries: fits.Entries, Cut: true, Depth: depth - 1}, nil
		case err != nil || next.Cut || depth == q.Tree.Depth || len(next.Entries) == len(fits.Entries):
			return next, err
		}
		fits = next
	}
}

// collect takes the entries that glob selects, with the folders above them.
func (q ListQuery) collect(glob walk.Glob, allowed Filter) (Listing, error) {
	var l Listing
	var above []walk.Entry // folders that are not listed yet
	err := q.Tree.Walk(func(e walk.Entry) bool {
		above = slices.DeleteFunc(above, func(dir walk.Entry) bool { return dir.Depth >= e.Depth })
		above = append(above, e)
		if !glob.Selects(q.Tree, e.Path) || !allowed(e.Path) {
			return true
		}
		for _, entry := range above {
			q.Budget -= len(strings.TrimPrefix(entry.Path, q.Tree.Top))
		}
		if l.Cut = len(l.Entries)+len(above) > q.Limit || q.Budget < 0; !l.Cut {
			l.Entries, above = append(l.Entries, above...), above[:0]
		}
		return !l.Cut
	})
	return l, err
}

type treeArgs struct {
	Path      string
	Recursive bool
	Check     bool // ask about each entry below Path first
}

func remove(a treeArgs, allowed Filter) (disk.Kind, error) {
	info, err := disk.Stat(a.Path)
	if err != nil {
		return "", err
	}
	if info.Kind == disk.Folder && a.Recursive && a.Check {
		var refused string
		err := walk.Tree{Root: a.Path, All: true}.Walk(func(e walk.Entry) bool {
			if !allowed(e.Path) {
				refused, _ = filepath.Rel(a.Path, e.Path)
			}
			return refused == ""
		})
		if err != nil {
			return "", err
		}
		if refused != "" {
			return "", fmt.Errorf("holds %q, which the tool rules protect; nothing was deleted", refused)
		}
	}
	return info.Kind, disk.Remove(a.Path, a.Recursive)
}
