package files

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/files/worker"
	"github.com/org/infraweaver/internal/testkit"
)

func workers(r *testkit.Runner) []testkit.LiveProcess {
	return slices.DeleteFunc(r.Processes(), func(p testkit.LiveProcess) bool { return !slices.Contains(p.Argv, worker.Subcommand) })
}

func TestAPlainRunStartsNoWorker(t *testing.T) {
	r := newRunner(t)
	addASTGrep(t, r)
	run := r.Start(r.Command("run", "--run", "touch started; until [ -e stop ]; do sleep 0.05; done"))
	testkit.Eventually(t, "the command", func() bool { return r.Exists("started") })
	if found := workers(r); len(found) > 0 {
		t.Errorf("got %v", found)
	}
	r.WriteFile("stop", "")
	run.Wait().OK()
}

func TestAWorkerIsReplacedAndEndsWithTheServer(t *testing.T) {
	r := newRunner(t)
	r.WriteFile("f", "needle\n")
	a := connect(t, r)
	a.ok("search", args{"query": "needle"})
	found := workers(r)
	if len(found) == 0 {
		t.Fatal("no worker runs")
	}
	testkit.Must(t, unix.Kill(found[0].Pid, unix.SIGKILL))
	// A call that races with the death may fail, and the next must not.
	if first := a.call("search", args{"query": "needle"}); first.IsError {
		first.has("the next call starts a new one")
	}
	a.ok("search", args{"query": "needle"}).has("1\tneedle")
	a.Leave().OK()
	r.AssertClean()
}
