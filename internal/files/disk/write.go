package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

var (
	errChanged   = errors.New("was changed by something else during this call; read it again")
	errNotAtomic = errors.New("is writable but cannot be replaced atomically (it is mounted by itself, " +
		"or its directory is read-only); write it with run_shell")
)

// Store atomically makes data the content of the file at a real path, if that
// is still at version was. It keeps the mode, and creates missing folders.
func Store(path string, data []byte, was Version) (Version, error) {
	p, err := reach(path, true)
	if err != nil {
		return "", err
	}
	defer p.close()
	old, err := p.replaceable(was)
	if err != nil {
		return "", err
	}
	err = p.replace(data, old)
	if old != nil && (errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS) || errors.Is(err, unix.EACCES)) {
		err = errNotAtomic
	}
	return versionOf(data), err
}

// replaceable returns the file that is there, or nil if there is none.
func (p place) replaceable(was Version) (fs.FileInfo, error) {
	f, info, err := p.open(File)
	if errors.Is(err, fs.ErrNotExist) {
		if was != "" {
			return nil, errChanged
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// A rename asks only the folder, and so would replace a read-only file.
	if err := unix.Access(p.path(), unix.W_OK); err != nil {
		return nil, err
	}
	now, err := Read(f, info)
	if err == nil && now.Version != was {
		err = errChanged
	}
	return info, err
}

func (p place) replace(data []byte, old fs.FileInfo) (err error) {
	temp := ".infraweaver-" + rand.Text()
	defer func() {
		if err != nil {
			_ = unix.Unlinkat(p.dir, temp, 0) // it may never have had the name
		}
	}()
	// The new content has no name until it is complete, so that a kill leaves
	// nothing behind. Some file systems cannot do that.
	fd, err := unix.Openat(p.dir, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o666)
	unnamed := err == nil
	if !unnamed {
		if fd, err = unix.Openat(p.dir, temp, unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, 0o666); err != nil {
			return err
		}
	}
	f := os.NewFile(uintptr(fd), temp)
	if old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err == nil && unnamed {
		err = unix.Linkat(unix.AT_FDCWD, byDescriptor(fd), p.dir, temp, unix.AT_SYMLINK_FOLLOW)
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		return err
	}
	return unix.Renameat(p.dir, temp, p.dir, p.name)
}

// Mkdir creates the folder at a real path, and reports whether it was missing.
func Mkdir(path string, parents bool) (created bool, err error) {
	p, err := reach(path, parents)
	if err != nil {
		return false, err
	}
	defer p.close()
	if err := unix.Mkdirat(p.dir, p.name, 0o777); !errors.Is(err, unix.EEXIST) {
		return err == nil, err
	}
	info, err := os.Lstat(p.path())
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("exists and is a %s", KindOf(info.Mode()))
	}
	return false, err
}

// Remove deletes the entry at a real path; if recursive, with all below it.
func Remove(path string, recursive bool) error {
	p, err := reach(path, false)
	if err != nil {
		return err
	}
	defer p.close()
	err = os.Remove(p.path())
	switch {
	case !errors.Is(err, unix.ENOTEMPTY):
		return err
	case !recursive:
		return errors.New("is a directory that is not empty; set recursive to delete all of it")
	}
	if err := os.RemoveAll(p.path()); err != nil {
		return fmt.Errorf("not all of it could be deleted: %w", Cause(err))
	}
	return nil
}

// Cause strips the operation and the path from an error of package os. The
// paths that this package opens mean nothing to its caller.
func Cause(err error) error {
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has been explained already
		return pathErr.Err
	}
	return err
}
