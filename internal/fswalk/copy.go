package fswalk

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// An Owner is who copies belong to.
type Owner struct{ UID, GID int }

// Copy copies the entry from in the open folder src to the new entry to in dst,
// with its permissions and times. Sockets, FIFOs and devices are left out.
func (o Owner) Copy(src int, from string, dst int, to string) error {
	var stat unix.Stat_t
	err := unix.Fstatat(src, from, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return &fs.PathError{Op: "copy", Path: from, Err: err}
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		err = o.copyFolder(src, from, dst, to, stat.Mode&0o777)
	case unix.S_IFREG:
		err = copyFile(src, from, dst, to, stat.Mode&0o777)
	case unix.S_IFLNK:
		err = copyLink(src, from, dst, to)
	default:
		return nil
	}
	if err == nil {
		err = errors.Join(
			unix.UtimesNanoAt(dst, to, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW),
			unix.Fchownat(dst, to, o.UID, o.GID, unix.AT_SYMLINK_NOFOLLOW))
	}
	if err != nil {
		return &fs.PathError{Op: "copy", Path: from, Err: err}
	}
	return nil
}

// CopyInto copies what the folder from holds into the open folder dst.
func (o Owner) CopyInto(src int, from string, dst int) error {
	fd, err := Open(src, from, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), from)
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := o.Copy(fd, name, dst, name); err != nil {
			return err
		}
	}
	return nil
}

func (o Owner) copyFolder(src int, from string, dst int, to string, mode uint32) error {
	if err := unix.Mkdirat(dst, to, 0o700); err != nil {
		return err
	}
	fd, err := Open(dst, to, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := o.CopyInto(src, from, fd); err != nil {
		return err
	}
	return unix.Fchmod(fd, mode)
}

func copyFile(src int, from string, dst int, to string, mode uint32) error {
	fd, err := Open(src, from, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	in := os.NewFile(uintptr(fd), from)
	defer in.Close()
	if fd, err = unix.Openat(dst, to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode); err != nil {
		return err
	}
	out := os.NewFile(uintptr(fd), to)
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func copyLink(src int, from string, dst int, to string) error {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(src, from, target)
	if err != nil {
		return err
	}
	return unix.Symlinkat(string(target[:n]), dst, to)
}
