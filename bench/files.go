package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/files/worker"
	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/mcpclient"
)

func init() { register("files", "`grep` and `search` on the Go toolchain's source tree", benchFiles) }

// Each has few enough matches that neither side stops early.
var grepPatterns = []string{
	`ErrShortBuffer`,
	`func \w+Deadline\(`,
	`(?i)sessionticketkeys`,
	`(TODO|FIXME|XXX)\(\w+\): remove`,
	`[A-Z]{5,}_[0-9]{4}[a-z]|^package tar$`,
}

func benchFiles(b *B) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatalf("go env: %v", err)
	}
	source := filepath.Join(strings.TrimSpace(string(out)), "src")
	r := testkit.NewRunner(b, testkit.Default(), testkit.NoCheckout)
	r.CopyDir(source, "copy1")
	b.Part(func() { benchGrep(b, r) })
	b.Part(func() { benchIndex(b, r, source) })
}

func benchGrep(b *B, r *testkit.Runner) {
	rg, server := testkit.Need(b, "rg"), mcpclient.Start(b, r)
	defer server.Leave()
	for i, pattern := range grepPatterns {
		b.Printf("\n%s\n", pattern)
		contenders := []Contender{
			{Name: "ripgrep", Run: timeProgram(r, rg, "--no-config", "--hidden", "--line-number", pattern, ".")},
			{Name: "grep", Run: func() time.Duration {
				return timeTool(b, server, "grep", mcpclient.Args{"pattern": pattern, "limit": 1000})
			}},
		}
		if i > 0 {
			b.Compare(30, contenders...)
			continue
		}
		medians := b.Compare(30, append(contenders, Contender{Name: "search, warm", Run: func() time.Duration {
			return timeTool(b, server, "search", mcpclient.Args{"query": "read a short buffer error"})
		}})...)
		b.Printf("a warm search takes %.2f× a grep\n", ratio(medians[2], medians[1]))
	}
}

// benchIndex adds copies of the tree, to show how the first search grows.
func benchIndex(b *B, r *testkit.Runner, source string) {
	b.Printf("\nthe first search, which builds the index\n")
	most := 4
	if b.quick {
		most = 2
	}
	var one time.Duration
	for copies := 1; copies <= most; copies++ {
		if copies > 1 {
			r.CopyDir(source, fmt.Sprint("copy", copies))
		}
		took, peak := timeIndexing(b, r)
		if copies == 1 {
			one = took
		}
		b.Printf("%d× the tree: %.2f s (%.2f×), at most %d MiB resident\n", copies, took.Seconds(), ratio(took, one), peak>>20)
	}
}

// timeIndexing returns the median of some first searches, and the most memory that a worker took.
func timeIndexing(b *B, r *testkit.Runner) (median time.Duration, peak int64) {
	var times []time.Duration
	for range b.Scale(3) {
		server := mcpclient.Start(b, r)
		times = append(times, timeTool(b, server, "search", mcpclient.Args{"query": "short buffer"}))
		for _, p := range r.Processes() {
			if slices.Contains(p.Argv, worker.Subcommand) {
				peak = max(peak, testkit.PeakMemory(p.Pid))
			}
		}
		if server.Leave().OK(); peak == 0 {
			b.Fatalf("found no worker")
		}
	}
	slices.Sort(times)
	return times[len(times)/2], peak
}

func timeTool(b *B, server *mcpclient.Client, tool string, args mcpclient.Args) time.Duration {
	start := time.Now()
	result := server.Call(tool, args)
	took := time.Since(start)
	if result.OK().Says(".go"); tool == "grep" && strings.Contains(result.Text, "[Cut:") {
		b.Fatalf("grep stopped early: %s", result)
	}
	return took
}
