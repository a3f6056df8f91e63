package inside

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/paths"
)

// largeFile is the size from which a file that git does not have is not kept
// at the beginning. Earlier steps leave archives of gigabytes.
const largeFile = MaxSize / 4

// A suspect is a path that may differ from the index.
type suspect struct {
	name     string
	mode, id string      // in the index; "" if it is not there
	info     fs.FileInfo // nil unless it is a file or a link now
}

// A stamp changes whenever its file does.
type stamp struct {
	Inode   uint64
	Changed int64
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Ino, stat.Ctim.Nano()}
}

// suspects asks git for both halves of a status at once.
func (m *memory) suspects(t *tree) ([]suspect, error) {
	var others []string
	othersErr := make(chan error, 1)
	go func() {
		var err error
		others, err = t.list(call{args: []string{"ls-files", "--others", "--exclude-standard", "-z"}})
		othersErr <- err
	}()
	tracked, err := t.list(call{args: []string{"diff-files", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=all", "-z"}})
	if err = errors.Join(err, <-othersErr); err != nil {
		return nil, err
	}
	found := map[string]suspect{}
	for pair := range slices.Chunk(tracked, 2) {
		fields := strings.Fields(pair[0][1:]) // the old and new mode, the old and new id, a letter
		s := suspect{name: pair[1], mode: fields[0], id: fields[2]}
		if fields[4] != "D" {
			s.info = t.storable(s.name)
		}
		if found[s.name] = s; fields[1] == "160000" {
			others = append(others, s.name+"/")
		}
	}
	for i := 0; i < len(others); i++ {
		name, isCheckout := strings.CutSuffix(others[i], "/")
		if !isCheckout {
			found[name] = suspect{name: name, info: t.storable(name)}
		} else if m.owns(t, filepath.Join(t.Root, name, "any")) {
			files, err := t.filesIn(name)
			if err != nil {
				return nil, err
			}
			others = append(others, files...)
		}
	}
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(found), func(a, b suspect) int { return strings.Compare(a.name, b.name) }), func(s suspect) bool {
		path := filepath.Join(t.Root, s.name)
		return s.info == nil && s.mode == "" || paths.WithinAny(path, m.Hidden) || !m.owns(t, path)
	}), nil
}

func (t *tree) storable(name string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(t.Root, name))
	if err != nil || !info.Mode().IsRegular() && info.Mode().Type() != fs.ModeSymlink {
		return nil
	}
	return info
}

// takeBaseline brings the index up to date with what earlier steps have done.
func (m *memory) takeBaseline(t *tree) error {
	suspects, err := m.suspects(t)
	t.Large = map[string]stamp{}
	for i, s := range suspects {
		if s.info == nil || !s.info.Mode().IsRegular() {
			continue
		}
		if s.info.Size() >= largeFile || unix.Access(filepath.Join(t.Root, s.name), unix.R_OK) != nil {
			t.Large[s.name], suspects[i].info = stampOf(s.info), nil
		}
	}
	if err != nil {
		return err
	}
	return t.store("", suspects)
}

// store makes an index agree with the work tree at these paths.
func (t *tree) store(index string, suspects []suspect) error {
	var gone, present []string
	for _, s := range suspects {
		if s.info != nil {
			present = append(present, s.name)
		} else if s.mode != "" {
			gone = append(gone, s.name)
		}
	}
	if len(gone) > 0 {
		if err := t.run(call{args: []string{"update-index", "--force-remove", "-z", "--stdin"}, stdin: gone, index: index}); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	// With this threshold, git writes one pack and not a file for each object.
	return t.run(call{args: []string{"-c", "core.bigFileThreshold=1", "update-index", "--add", "--replace", "-z", "--stdin"}, stdin: present, index: index})
}

// withoutRevealed drops the files that only look new because the command has
// stopped ignoring them, such as a .env.
func (m *memory) withoutRevealed(t *tree, suspects []suspect) ([]suspect, error) {
	if !slices.ContainsFunc(suspects, func(s suspect) bool { return filepath.Base(s.name) == ".gitignore" }) {
		return suspects, nil
	}
	var old []string
	for _, s := range suspects {
		var stat unix.Statx_t
		if s.mode == "" && (unix.Statx(unix.AT_FDCWD, filepath.Join(t.Root, s.name), unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil ||
			stat.Btime.Sec*1e9+int64(stat.Btime.Nsec) < m.Began) {
			old = append(old, s.name)
		}
	}
	rules, err := t.list(call{args: []string{"ls-files", "-z", "--", ":(glob)**/.gitignore"}})
	before := t.GitDir + "/rules"
	if err = errors.Join(err, os.MkdirAll(before, 0o700)); err == nil {
		err = t.run(call{args: []string{"checkout-index", "--force", "-z", "--stdin"}, stdin: rules, root: before})
	}
	if err != nil {
		return nil, err
	}
	ignored, err := t.ignored(before, old)
	return slices.DeleteFunc(suspects, func(s suspect) bool { return ignored[s.name] }), err
}
