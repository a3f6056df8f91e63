package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/fswalk"
	"github.com/org/infraweaver/internal/paths"
)

// placeResults resolves the files of --report and --patch before the command
// can put a link in their way, and refuses now what could not be written later.
func (j *job) placeResults(context.Context) error {
	for flag, file := range map[string]*string{"--report": &j.Report, "--patch": &j.Patch} {
		if *file == "" || isStream(*file) {
			continue
		}
		given := *file
		*file = ""
		abs, err := filepath.Abs(given)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		r, err := j.workspace.Resolve(abs)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		if r.IsDir() || unix.Access(filepath.Dir(r.Path), unix.W_OK) != nil {
			return fmt.Errorf("%s: %s cannot be written; name a file in a folder that exists", flag, given)
		}
		*file = r.Path
	}
	return nil
}

func isStream(file string) bool {
	return strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/dev/shm/") || strings.HasPrefix(file, "/proc/self/fd/")
}

// writeResult writes a file that may lie where the command could write. So it
// follows no link, and replaces whatever has the name.
func (j *job) writeResult(file string, content []byte) error {
	switch strings.Replace(file, "/proc/self/", "/dev/", 1) {
	case "/dev/stdout", "/dev/fd/1": // a runner may be reading these
		_, err := j.console.Stdout().Write(content)
		return err
	case "/dev/stderr", "/dev/fd/2":
		_, err := j.console.Stderr().Write(content)
		return err
	}
	if isStream(file) {
		// The stream may be redirected to a file, whose earlier content must stay.
		out, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = out.Write(content)
		return errors.Join(err, out.Close())
	}
	file, err := filepath.Abs(file)
	if err != nil {
		return err
	}
	dir, err := fswalk.Open(unix.AT_FDCWD, filepath.Dir(file), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return fmt.Errorf("open %s: %w", filepath.Dir(file), err)
	}
	defer unix.Close(dir)
	_ = unix.Unlinkat(dir, filepath.Base(file), 0) // if it stays, the open fails
	fd, err := unix.Openat(dir, filepath.Base(file), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return fmt.Errorf("create %s: %w", file, err)
	}
	out := os.NewFile(uintptr(fd), file)
	_, err = out.Write(content)
	if os.Geteuid() == 0 && paths.Within(file, j.workspace.Path) {
		err = errors.Join(err, out.Chown(j.workspace.UID, j.workspace.GID))
	}
	return errors.Join(err, out.Close())
}

// removeResult removes such a file, if it is there.
func (j *job) removeResult(file string) {
	if file == "" || isStream(file) {
		return
	}
	if dir, err := fswalk.Open(unix.AT_FDCWD, filepath.Dir(file), unix.O_PATH|unix.O_DIRECTORY); err == nil {
		_ = unix.Unlinkat(dir, filepath.Base(file), 0) // if it stays, it cannot be created either
		unix.Close(dir)
	}
}
