package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/org/infraweaver/internal/sandbox/plan"
)

func TestAV2CgroupGoesWhereControllersAreGiven(t *testing.T) {
	top := t.TempDir()
	for dir, given := range map[string]string{"": "cpu memory pids", "system.slice": "memory pids", "system.slice/runner.service": ""} {
		dir = filepath.Join(top, dir)
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(dir+"/cgroup.subtree_control", []byte(given), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	want := []plan.Cgroup{{Path: top + "/system.slice/infraweaver-1", V2: true, Processes: true, Memory: true, CPU: true}}
	if got := locateV2(top, "1:name=x:/other\n0::/system.slice/runner.service\n", "1"); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := locateV2(top+"/system.slice/runner.service", "0::/\n", "1"); got != nil {
		t.Errorf("in a container without controllers: %v", got)
	}
}
