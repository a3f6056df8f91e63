package network

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
)

type resources struct {
	PeakMemory int64    `json:"peak-memory-bytes"`
	CPUSeconds float64  `json:"cpu-seconds"`
	EnforcedBy string   `json:"max-processes-by"`
	LimitsHit  []string `json:"limits-hit"`
}

func resourcesOf(res *testkit.Result) resources {
	var report struct{ Resources resources }
	res.Report(&report)
	return report.Resources
}

// tail holds a line in memory until it ends.
const hold100MB = "head -c 100M /dev/zero | tail -n 1 >/dev/null"

func TestMemory(t *testing.T) {
	testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
		r := testkit.NewRunner(t, l)
		res := r.Action(testkit.Inputs{"run": hold100MB}).OK()
		used := resourcesOf(res)
		if used.PeakMemory < 100<<20 || used.PeakMemory > 400<<20 || used.CPUSeconds <= 0 || len(used.LimitsHit) > 0 || !strings.Contains(res.Summary, "Peak memory") {
			t.Errorf("the report says %+v, and the summary:\n%s", used, res.Summary)
		}
		res = r.Action(testkit.Inputs{"memory": "48MiB", "run": "touch ran; " + hold100MB})
		if l == testkit.Userns && res.Code == 125 { // it has no cgroup, unless one was delegated
			if res.Says("memory cannot be enforced", "isolation: sudo"); r.Exists("ran") {
				t.Error("the command ran without its limit")
			}
			return
		}
		res.Exits(137).Says("hit its memory limit of 48 MiB")
		if used := resourcesOf(res); !slices.Equal(used.LimitsHit, []string{"memory"}) {
			t.Errorf("the report says %+v", used)
		}
		r.Action(testkit.Inputs{"memory": "512MiB", "run": hold100MB}).OK()
	})
}

func TestMaxProcesses(t *testing.T) {
	// Unlike bash, dash does not wait and try again.
	const script = `sh -c 'for i in $(seq 40); do sleep 60 & done'`
	testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
		r := testkit.NewRunner(t, l)
		r.Action(testkit.Inputs{"run": script}).OK()
		res := r.Action(testkit.Inputs{"max-processes": "20", "run": script}).Sets("conclusion", "failure").Says("hit its max-processes limit of 20")
		used := resourcesOf(res)
		if !slices.Equal(used.LimitsHit, []string{"max-processes"}) || used.EnforcedBy != "cgroup" && l != testkit.Userns {
			t.Errorf("the report says %+v", used)
		}
		if used.EnforcedBy == "rlimit" {
			res.Says("max-processes is enforced by an rlimit")
		}
	})
}

// Without id-mapped mounts, a command in root's workspace has root's uid outside, which no rlimit binds.
func TestLimitsThatNothingEnforces(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Direct, testkit.RootOwned, testkit.NoIDMap)
	withoutCgroups := func(flags string) *testkit.Result {
		return r.Run(r.Program("unshare", "--mount", "sh", "-ec",
			"mount -t tmpfs -o ro none /sys/fs/cgroup; exec "+testkit.Binary()+" run "+flags+" -- touch ran"))
	}
	withoutCgroups("--max-processes 50").Exits(125).Says("max-processes cannot be enforced")
	if withoutCgroups("--memory 1G").Exits(125).Says("memory cannot be enforced"); r.Exists("ran") {
		t.Error("the command ran without its limit")
	}
	withoutCgroups("").OK().Says("The number of processes is not limited")
}

func TestNoCoreIsDumped(t *testing.T) {
	testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
		res := testkit.NewRunner(t, l).Action(testkit.Inputs{"run": `
			ulimit -c unlimited 2>/dev/null && echo raised
			sh -c 'kill -SEGV $$' || git status --short`}).OK().Sets("result", "").Says("Segmentation fault")
		if strings.Contains(res.Log(), "core dumped") {
			t.Error(res)
		}
	})
}

func TestDoctorProvesTheNetwork(t *testing.T) {
	testkit.EachLocalLauncher(t, func(t *testing.T, l testkit.Launcher) {
		testkit.NewRunner(t, l).CLI("doctor", "--isolation", string(l)).Says("ok    G7 network", "ok    G8 credentials")
	})
}
