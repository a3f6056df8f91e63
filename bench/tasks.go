package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/mcpclient"
)

func init() { register("tasks", "200 background tasks, until all are running", benchTasks) }

// A crowd is many tasks that each say on a FIFO that they run, and then sleep.
type crowd struct {
	b      *B
	r      *testkit.Runner
	size   int
	memory int64
}

const crowdScript = "echo >running; exec sleep 600"

func benchTasks(b *B) {
	r := testkit.NewRunner(b, testkit.Userns)
	if err := unix.Mkfifo(r.Path("running"), 0o600); err != nil {
		b.Fatalf("%v", err)
	}
	if err := os.Chown(r.Path("running"), r.UID, r.GID); err != nil {
		b.Fatalf("%v", err)
	}
	contender := func(name string, run func(*crowd) time.Duration) Contender {
		c := &crowd{b: b, r: r, size: b.Scale(200)}
		return Contender{
			Name: name, Run: func() time.Duration { defer r.AssertNothingRuns(); return run(c) },
			Note: func(time.Duration) string { return fmt.Sprintf("%d MiB PSS", c.memory>>20) },
		}
	}
	b.Compare(7,
		contender("bubblewrap", (*crowd).inBubblewrap),
		contender("run_shell, one after another", func(c *crowd) time.Duration { return c.asTasks(1) }),
		contender("run_shell, 10 at a time", func(c *crowd) time.Duration { return c.asTasks(10) }))
}

func (c *crowd) inBubblewrap() time.Duration {
	var all []*testkit.Process
	took := c.time(func() {
		for range c.size {
			all = append(all, c.r.Start(c.r.Program(bubblewrap(c.b, c.r, "bash", "--noprofile", "--norc", "-c", crowdScript)...)))
		}
	})
	for _, p := range all {
		p.Signal(syscall.SIGKILL)
	}
	return took
}

func (c *crowd) asTasks(callers int) time.Duration {
	client := mcpclient.Start(c.b, c.r, "--max-tasks", fmt.Sprint(c.size))
	defer client.Leave()
	return c.time(func() {
		var calling sync.WaitGroup
		for range callers {
			calling.Go(func() {
				for range c.size / callers {
					client.Background(crowdScript)
				}
			})
		}
		calling.Wait()
	})
}

// time measures from start until the whole crowd runs, and then its memory.
func (c *crowd) time(start func()) time.Duration {
	fifo, err := os.OpenFile(c.r.Path("running"), os.O_RDWR, 0)
	if err != nil {
		c.b.Fatalf("%v", err)
	}
	defer fifo.Close()
	started := time.Now()
	start()
	if err = fifo.SetReadDeadline(started.Add(time.Minute)); err == nil {
		_, err = io.ReadFull(fifo, make([]byte, c.size))
	}
	took := time.Since(started)
	if err != nil {
		c.b.Fatalf("not all tasks run: %v", err)
	}
	c.memory, _ = footprint(c.r)
	return took
}

// footprint adds up the proportional memory and the descriptors of all that runs for a runner.
func footprint(r *testkit.Runner) (bytes int64, descriptors int) {
	for _, p := range r.Processes() {
		// A process that has ended meanwhile counts for nothing.
		rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p.Pid))
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Pid))
		var kib int64
		_, value, _ := strings.Cut(string(rollup), "\nPss:")
		_, _ = fmt.Sscan(value, &kib)
		bytes, descriptors = bytes+kib<<10, descriptors+len(open)
	}
	return bytes, descriptors
}
