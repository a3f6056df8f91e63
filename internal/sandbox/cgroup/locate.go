// Package cgroup finds a place for a sandbox's control groups, of v1 or v2,
// and makes, reads and removes them.
package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

const (
	mountPoint = "/sys/fs/cgroup"
	prefix     = "infraweaver-"
)

// Locate returns the cgroups for the run with this id: always one for
// processes, and with measure also those for memory and CPU time.
func Locate(id string, measure bool) []plan.Cgroup {
	membership, err := os.ReadFile("/proc/self/cgroup")
	var fs unix.Statfs_t
	if err != nil || unix.Statfs(mountPoint, &fs) != nil {
		return nil
	}
	if fs.Type == unix.CGROUP2_SUPER_MAGIC {
		return locateV2(mountPoint, string(membership), id)
	}
	return locateV1(mountPoint, string(membership), id, measure)
}

// BelongsTo reports whether Locate could have returned path for the run with this id.
func BelongsTo(path, id string) bool {
	return path == filepath.Clean(path) && paths.Within(path, mountPoint) && filepath.Base(path) == prefix+id
}

// locateV2 goes up from our own cgroup, which holds processes and so can give
// its children no controller, to the first that does.
func locateV2(top, membership, id string) []plan.Cgroup {
	for dir := filepath.Join(top, own(membership, "")); paths.Within(dir, top); dir = filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control")) // if unreadable, it gives none
		if given := strings.Fields(string(text)); slices.Contains(given, "pids") {
			return []plan.Cgroup{{
				Path: filepath.Join(dir, prefix+id), V2: true,
				Processes: true, Memory: slices.Contains(given, "memory"), CPU: true,
			}}
		}
	}
	return nil
}

func locateV1(top, membership, id string, measure bool) []plan.Cgroup {
	place := func(controller string) string {
		dir := filepath.Join(top, controller, own(membership, controller))
		if _, err := os.Stat(dir); err != nil {
			dir = filepath.Join(top, controller) // a container sees its own cgroup at the top
		}
		return filepath.Join(dir, prefix+id)
	}
	groups := []plan.Cgroup{{Path: place("pids"), Processes: true}}
	if measure {
		groups = append(groups, plan.Cgroup{Path: place("memory"), Memory: true}, plan.Cgroup{Path: place("cpuacct"), CPU: true})
	}
	return groups
}

// own returns this process's cgroup for a controller, or for "" that of v2.
func own(membership, controller string) string {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), controller) {
			return filepath.Join("/", fields[2])
		}
	}
	return "/"
}
