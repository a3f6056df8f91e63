// Package disk holds the operations on single files. It runs inside the
// sandbox, so the kernel decides what is visible and writable.
//
// A path is resolved once, by Resolve, and judged by the caller. Every other
// function takes that real path and follows no symlink in it, so a folder that
// is swapped for one in between fails the call and does not redirect it.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's limit on symlinks in one lookup.
const maxLinks = 40

// Resolve returns where an absolute path really leads. Its end need not exist.
// Unless follow is set, a symlink in the last place stands for itself.
func Resolve(path string, follow bool) (string, error) {
	resolved, rest := "/", names(path)
	for links := 0; len(rest) > 0; {
		// resolved holds no symlink, so Join treats ".." as the kernel does.
		next := filepath.Join(resolved, rest[0])
		if rest[0] == ".." {
			if err := unix.Access(resolved+"/.", unix.F_OK); err != nil {
				return "", err
			}
		}
		rest = rest[1:]
		target, err := os.Readlink(next)
		switch {
		case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOENT), err == nil && !follow && len(rest) == 0:
			resolved = next
		case err != nil:
			return "", err
		case links == maxLinks:
			return "", unix.ELOOP
		default:
			links++
			if filepath.IsAbs(target) {
				resolved = "/"
			}
			rest = append(names(target), rest...)
		}
	}
	if !utf8.ValidString(resolved) {
		return "", errors.New("leads to a name that is not UTF-8; use run_shell")
	}
	return resolved, nil
}

func names(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// place is a name in a folder that is held open.
type place struct {
	dir  int
	name string
}

func (p place) close() { unix.Close(p.dir) }

// reach opens the folder above a real path, one name at a time.
func reach(path string, create bool) (place, error) {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	dir, err := unix.Open("/", flags, 0)
	if err != nil {
		return place{}, err
	}
	parent, last := filepath.Split(path)
	for _, name := range names(parent) {
		next, err := unix.Openat(dir, name, flags, 0)
		if create && errors.Is(err, unix.ENOENT) {
			if err = unix.Mkdirat(dir, name, 0o777); err == nil || errors.Is(err, unix.EEXIST) {
				next, err = unix.Openat(dir, name, flags, 0)
			}
		}
		unix.Close(dir)
		if err != nil {
			return place{}, err
		}
		dir = next
	}
	if last == "" {
		last = "."
	}
	return place{dir, last}, nil
}

// inspect returns a handle on the entry itself. Unlike an ordinary open, that
// neither waits for a FIFO nor wakes a device.
func (p place) inspect() (*os.File, fs.FileInfo, error) {
	fd, err := unix.Openat(p.dir, p.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	handle := os.NewFile(uintptr(fd), p.name)
	info, err := handle.Stat()
	if err != nil {
		handle.Close()
		return nil, nil, err
	}
	return handle, info, nil
}

// open opens the entry for reading, if it is of the wanted kind.
func (p place) open(want Kind) (*os.File, fs.FileInfo, error) {
	handle, info, err := p.inspect()
	if err != nil {
		return nil, nil, err
	}
	defer handle.Close()
	if kind := KindOf(info.Mode()); kind != want {
		return nil, nil, fmt.Errorf("is a %s, not a %s", kind, want)
	}
	// Some regular files under /proc wait for data.
	f, err := os.OpenFile(byDescriptor(int(handle.Fd())), os.O_RDONLY|unix.O_NONBLOCK, 0)
	return f, info, err
}

func byDescriptor(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }

// Open opens the file or folder at a real path for reading.
func Open(path string, want Kind) (*os.File, fs.FileInfo, error) {
	p, err := reach(path, false)
	if err != nil {
		return nil, nil, err
	}
	defer p.close()
	return p.open(want)
}
