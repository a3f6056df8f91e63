package testkit

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// AssertClean fails the test if a process, a container, a mount or a scratch
// folder of this runner is left.
func (r *Runner) AssertClean() {
	r.t.Helper()
	r.AssertNothingRuns()
	if dirs := r.ScratchFolders(); len(dirs) > 0 {
		r.t.Errorf("scratch folders are left: %q", dirs)
	}
}

// AssertNothingRuns is AssertClean for a supervisor that was killed, which can
// remove no folder. It gives the kernel time to end the processes.
func (r *Runner) AssertNothingRuns() {
	r.t.Helper()
	if !waitUntil(30*time.Second, func() bool { return len(r.Processes())+len(r.containers()) == 0 }) {
		r.t.Errorf("left: processes %v, containers %q", r.Processes(), r.containers())
	}
	table, err := os.ReadFile("/proc/self/mountinfo")
	Must(r.t, err)
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, r.Root+"/") && !slices.Contains(r.mounts, strings.Fields(line)[4]) {
			r.t.Errorf("a mount is left: %s", line)
		}
	}
}

// A LiveProcess is a process as the tests' PID namespace sees it.
type LiveProcess struct {
	Pid  int
	Argv []string
}

// Processes lists what runs on behalf of this runner, inside a sandbox or not:
// all that have its folder in their environment, their arguments or their own mounts.
func (r *Runner) Processes() []LiveProcess {
	r.t.Helper()
	entries, err := os.ReadDir("/proc")
	Must(r.t, err)
	var found []LiveProcess
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && r.owns(pid) {
			found = append(found, LiveProcess{pid, strings.Split(strings.TrimSuffix(string(procFile(pid, "cmdline")), "\x00"), "\x00")})
		}
	}
	return found
}

func (r *Runner) owns(pid int) bool {
	folder := []byte(r.Root + "/")
	if bytes.Contains(procFile(pid, "environ"), folder) || bytes.Contains(procFile(pid, "cmdline"), folder) {
		return true
	}
	for line := range strings.Lines(string(procFile(pid, "mountinfo"))) {
		// Every process sees the mounts that staged this runner.
		if strings.Contains(line, string(folder)) && !slices.Contains(r.mounts, strings.Fields(line)[4]) {
			return true
		}
	}
	return false
}

// procFile is empty for a process that has ended.
func procFile(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return data
}

// ScratchFolders lists the folders within the records of runs, in the default
// state folders. A run that has ended keeps only files, and what it moved aside.
func (r *Runner) ScratchFolders() []string {
	var found []string
	for _, state := range []string{r.Temp, r.Home + "/.cache"} {
		paths, _ := fs.Glob(os.DirFS(state), "infraweaver*/*/*") // the pattern is well-formed
		for _, path := range paths {
			if info, err := os.Lstat(filepath.Join(state, path)); err == nil && info.IsDir() && info.Name() != "aside" {
				found = append(found, filepath.Join(state, path))
			}
		}
	}
	return found
}
