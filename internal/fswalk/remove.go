package fswalk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the descriptors that Remove holds.
const maxDepth = 64

// Remove removes name in the open folder dir, with all below it: also folders
// without permissions, and at any depth. It never enters another mount. A
// missing name is no error.
func Remove(dir int, name string) error {
	r := remover{top: -1}
	if err := r.remove(dir, name, 0); err != nil {
		return fmt.Errorf("remove %s: %w", name, err)
	}
	return nil
}

// RemovePath is like Remove, for an absolute path.
func RemovePath(path string) error {
	parent, err := unix.Open(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("remove %s: %w", path, err)
	}
	defer unix.Close(parent)
	return Remove(parent, filepath.Base(path))
}

type remover struct {
	top    int // the outermost folder, into which what lies too deep is lifted
	lifted int
}

func (r *remover) remove(dir int, name string, depth int) error {
	err := unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	if errors.Is(err, unix.ENOTDIR) {
		err = unix.Unlinkat(dir, name, 0)
	}
	switch {
	case err == nil, errors.Is(err, unix.ENOENT):
		return nil
	case !errors.Is(err, unix.ENOTEMPTY) && !errors.Is(err, unix.EEXIST):
		return err
	}
	folder, err := openToEmpty(dir, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	if depth == maxDepth {
		return r.lift(dir, name)
	}
	if depth == 0 {
		r.top = int(folder.Fd())
	}
	if err := r.empty(folder, depth); err != nil {
		return err
	}
	return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
}

func (r *remover) empty(folder *os.File, depth int) error {
	for {
		before := r.lifted
		names, err := folder.Readdirnames(0)
		for _, name := range names {
			err = errors.Join(err, r.remove(int(folder.Fd()), name, depth+1))
		}
		if err != nil || depth > 0 || r.lifted == before {
			return err
		}
		if _, err := folder.Seek(0, 0); err != nil {
			return err
		}
	}
}

func (r *remover) lift(dir int, name string) error {
	for {
		r.lifted++
		err := unix.Renameat(dir, name, r.top, ".deep"+strconv.Itoa(r.lifted))
		if !errors.Is(err, unix.ENOTEMPTY) && !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.ENOTDIR) {
			return err
		}
	}
}

func openToEmpty(dir int, name string) (*os.File, error) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV}
	fd, err := unix.Openat2(dir, name, &how)
	if errors.Is(err, unix.EACCES) {
		// Only a folder gives this error, and root never gets it.
		if err = unix.Fchmodat(dir, name, 0o700, 0); err == nil {
			fd, err = unix.Openat2(dir, name, &how)
		}
	}
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) == nil && stat.Mode&0o700 != 0o700 {
		_ = unix.Fchmod(fd, 0o700) // if it matters, the next unlink says so
	}
	return os.NewFile(uintptr(fd), name), nil
}
