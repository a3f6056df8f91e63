package fswalk

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// The causes with which ReadFile refuses.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than the limit")
)

// ReadFile returns a regular file of at most limit bytes. path is absolute or
// relative to the open folder dir. A FIFO or a lease does not make it wait.
func ReadFile(dir int, path string, limit int64) ([]byte, error) {
	data, err := readFile(dir, path, limit)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, nil
}

func readFile(dir int, path string, limit int64) ([]byte, error) {
	fd, err := Open(dir, path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > limit:
		return nil, ErrTooLarge
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// ReadStart returns the first size bytes of a regular file in fsys, or all of a shorter one.
func ReadStart(fsys fs.FS, name string, size int64) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return io.ReadAll(io.LimitReader(f, size))
}
