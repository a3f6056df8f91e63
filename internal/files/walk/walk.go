// Package walk visits the files of a tree in order, as git would list them:
// it honours ignore files, leaves out .git and follows no symlink.
package walk

import (
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/files/disk"
)

// Tree says what to visit.
type Tree struct {
	Root  string // a real path; it is visited even if it is ignored
	Top   string // ignore files from here down to Root hold too
	Depth int    // how many levels to visit; 0 for all
	All   bool   // visit ignored entries and .git as well
}

// Entry is something below the root.
type Entry struct {
	Path  string
	Kind  disk.Kind
	Depth int // 1 for the root's own entries
}

// Walk visits the entries below the root by name, a folder before its content,
// until visit returns false. A folder that cannot be read looks empty, unless
// it is the root.
func (t Tree) Walk(visit func(Entry) bool) error {
	dir, _, err := disk.Open(t.Root, disk.Folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	t.descend(dir, withSlash(t.Root), t.inherited(), 1, visit)
	return nil
}

// Files yields the regular files that glob selects. The root may be one.
func (t Tree) Files(glob Glob) (iter.Seq[string], error) {
	info, err := disk.Stat(t.Root)
	if err != nil {
		return nil, err
	}
	kind := disk.File
	if info.Kind == disk.Folder {
		kind = disk.Folder
	}
	root, _, err := disk.Open(t.Root, kind)
	if err != nil {
		return nil, err
	}
	root.Close()
	return func(yield func(string) bool) {
		visit := func(e Entry) bool { return e.Kind != disk.File || !glob.Selects(t, e.Path) || yield(e.Path) }
		if kind == disk.File {
			visit(Entry{Path: t.Root, Kind: kind})
			return
		}
		_ = t.Walk(visit) // a root that has gone by now holds no files
	}, nil
}

func (t Tree) descend(dir *os.File, prefix string, ig *ignores, depth int, visit func(Entry) bool) bool {
	entries, _ := dir.ReadDir(-1) // what was read before an error is still worth visiting
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if !t.All {
		ig = ig.enter(prefix, func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		})
	}
	for _, e := range entries {
		path := prefix + e.Name()
		if !t.All && (e.Name() == ".git" || ig.ignored(path, e.Name(), e.IsDir())) {
			continue
		}
		if !visit(Entry{path, disk.KindOf(e.Type()), depth}) {
			return false
		}
		if !e.IsDir() || depth == t.Depth || len(path) >= unix.PathMax {
			continue
		}
		fd, err := unix.Openat(int(dir.Fd()), e.Name(), unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		sub := os.NewFile(uintptr(fd), path)
		more := t.descend(sub, path+"/", ig, depth+1, visit)
		sub.Close()
		if !more {
			return false
		}
	}
	return true
}

// inherited reads the ignore files of the folders from Top to just above Root.
func (t Tree) inherited() *ignores {
	prefix := withSlash(t.Top)
	rest, inside := strings.CutPrefix(t.Root, prefix)
	if !inside || t.All {
		return nil
	}
	var ig *ignores
	for name := range strings.SplitSeq(rest, "/") {
		ig = ig.enter(prefix, func(name string) bool { return unix.Access(prefix+name, unix.F_OK) == nil })
		prefix += name + "/"
		if ig.ignored(prefix[:len(prefix)-1], name, true) {
			ig = nil // who names an ignored folder wants to see what is in it
		}
	}
	return ig
}

// enter returns the rules that hold in a folder, given those above it.
func (ig *ignores) enter(prefix string, has func(name string) bool) *ignores {
	if has(".git") {
		// Another repository starts afresh.
		ig = (*ignores)(nil).with(prefix, readIgnore(prefix+".git/info/exclude"))
	}
	if has(".gitignore") {
		ig = ig.with(prefix, readIgnore(prefix+".gitignore"))
	}
	return ig
}

func readIgnore(path string) []byte {
	content, _ := disk.Load(path) // git also goes on without one that it cannot read
	return content.Data
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
