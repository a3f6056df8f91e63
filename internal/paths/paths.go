// Package paths compares and resolves absolute paths.
package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Within reports whether path is dir or lies below it. Both must be clean.
// Nothing lies within the empty path.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// From returns path as it is if it is absolute, and otherwise below dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Relative returns the short name of a path within dir, and any other path whole.
func Relative(dir, path string) string {
	switch {
	case path == dir:
		return "."
	case Within(path, dir):
		return strings.TrimPrefix(path[len(dir):], "/")
	}
	return path
}

// A Link is a symbolic link: where it really is, and what it says.
type Link struct{ Path, Target string }

// Resolved is where a path leads.
type Resolved struct {
	Path  string      // without any symbolic link
	Links []Link      // those that were followed, in order
	Info  fs.FileInfo // nil if nothing is there
}

// IsDir reports whether the path leads to a folder.
func (r Resolved) IsDir() bool { return r.Info != nil && r.Info.IsDir() }

const maxLinks = 40

// Resolve follows an absolute path as the kernel would. Unlike
// filepath.EvalSymlinks, it names the links and accepts a missing end.
func Resolve(path string) (Resolved, error) {
	if r, ok := resolvePlain(path); ok {
		return r, nil
	}
	r := Resolved{Path: "/"}
	for rest := path; rest != ""; {
		var name string
		if name, rest, _ = strings.Cut(rest, "/"); name == "" || name == "." {
			continue
		}
		next := filepath.Join(r.Path, name)
		info, err := os.Lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			r.Path, r.Info = next, nil
			continue
		case err != nil:
			return Resolved{}, err
		case info.Mode().Type() != fs.ModeSymlink:
			r.Path, r.Info = next, info
			continue
		case len(r.Links) == maxLinks:
			return Resolved{}, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		target, err := os.Readlink(next)
		if err != nil {
			return Resolved{}, err
		}
		r.Links = append(r.Links, Link{next, target})
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			r.Path = "/"
		}
		r.Info, _ = os.Lstat(r.Path) // stands if the link names this folder itself
	}
	if r.Path == "/" {
		r.Info, _ = os.Lstat("/")
	}
	return r, nil
}

// resolvePlain settles the usual path, which has no link, without a look at each part.
func resolvePlain(path string) (Resolved, bool) {
	if !filepath.IsAbs(path) || filepath.Clean(path) != path {
		return Resolved{}, false
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return Resolved{Path: path}, errors.Is(err, unix.ENOENT)
	}
	unix.Close(fd)
	info, err := os.Lstat(path)
	return Resolved{Path: path, Info: info}, err == nil && info.Mode().Type() != fs.ModeSymlink
}

// Owner returns the user and the group of a file.
func Owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// MkdirAll is like os.MkdirAll. As root, it gives the folders that it makes to uid and gid.
func MkdirAll(dir string, mode fs.FileMode, uid, gid int) error {
	err := os.Mkdir(dir, mode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MkdirAll(filepath.Dir(dir), mode, uid, gid); err == nil {
			err = os.Mkdir(dir, mode)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil || os.Geteuid() != 0:
		return err
	}
	return os.Lchown(dir, uid, gid)
}
