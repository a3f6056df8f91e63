package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/web"
)

func init() {
	register("network", "downloads through the proxy, the broker's first byte, and 500 connections at once", benchNetwork)
}

func benchNetwork(b *B) {
	testkit.Need(b, "curl")
	b.Part(func() { benchDownload(b) })
	b.Part(func() { benchBroker(b) })
	b.Part(func() { benchConnections(b) })
}

// curlTimes returns the times that curl measured itself, one a line, so that the sandbox's start does not count.
func curlTimes(b *B, res *testkit.Result) (times []time.Duration) {
	for line := range strings.FieldsSeq(res.OK().Stdout) {
		took, err := time.ParseDuration(line + "s")
		if err != nil {
			b.Fatalf("curl printed %q", line)
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return times
}

// curlBoth compares curl's median time outside with that inside, where flags apply.
func curlBoth(b *B, r *testkit.Runner, name, script string, flags ...string) []Contender {
	median := func(res *testkit.Result) time.Duration {
		times := curlTimes(b, res)
		return times[len(times)/2]
	}
	return []Contender{
		{Name: name + ", direct", Run: func() time.Duration { return median(r.Run(r.Program("bash", "-c", script))) }},
		{Name: name + ", inside", Run: func() time.Duration {
			return median(r.CLI(slices.Concat([]string{"run"}, flags, []string{"--", "bash", "-c", script})...))
		}},
	}
}

func benchDownload(b *B) {
	block, blocks := make([]byte, 1_000_000), b.Scale(1000)
	site := web.Public(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(blocks*len(block)))
		for range blocks {
			_, _ = w.Write(block) // curl fails if it gets less
		}
	}))
	r := testkit.NewRunner(b, testkit.Userns)
	web.Trust(r)
	for _, scheme := range []string{"https", "http"} {
		script := fmt.Sprintf("curl -fsS --http1.1 -o /dev/null -w '%%{time_total}' %s://%s", scheme, site.Name)
		medians := b.Compare(30, curlBoth(b, r, fmt.Sprintf("%d MB by %s", blocks, scheme), script, "--allow-hosts", site.Name)...)
		b.Printf("%.0f MB/s through the proxy, %.2f× the direct rate\n\n", float64(blocks)/medians[1].Seconds(), ratio(medians[0], medians[1]))
	}
}

func benchBroker(b *B) {
	site := web.Public(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	r := testkit.NewRunner(b, testkit.Userns)
	web.Trust(r)
	r.Env["API_KEY"], r.Env["API_URL"] = "bench-canary-0123456789", "https://"+site.Name
	for _, c := range []struct{ name, requests string }{{"first byte on an open connection", "1-200"}, {"first byte of the first request", "1-1"}} {
		script := `curl -fsS -H "Authorization: Bearer $API_KEY" -o /dev/null -w '%{time_starttransfer}\n' "$API_URL/[` + c.requests + `]"`
		medians := b.Compare(30, curlBoth(b, r, c.name, script, "--broker", "{key: API_KEY, url-var: API_URL, upstream: "+r.Env["API_URL"]+"}")...)
		b.Printf("the broker adds %.2f ms\n\n", millis(medians[1]-medians[0]))
	}
}

// benchConnections counts the supervisor's descriptors. Goroutines cannot be counted from
// outside; the proxy's own tests do that, with as many connections.
func benchConnections(b *B) {
	const connections = 500
	site := web.Public(b, web.Text("hello"))
	r := testkit.NewRunner(b, testkit.Userns)
	cmd := r.Command("run", "--allow-hosts", site.Name, "--", "bash", "-ec", fmt.Sprintf(`
		echo ready; read
		( for i in $(seq %d); do
			exec {fd}<>/dev/tcp/127.0.0.1/${http_proxy##*:}
			printf 'CONNECT %s:80 HTTP/1.1\r\n\r\n' >&$fd; read -r -u $fd status; [[ $status == *200* ]]
		done; echo open; read )
		echo closed; read`, connections, site.Name))
	stdin, err := cmd.StdinPipe()
	if err != nil {
		b.Fatalf("%v", err)
	}
	p := r.Start(cmd)
	count := func() int {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Pid()))
		if err != nil {
			b.Fatalf("%v", err)
		}
		return len(entries)
	}
	var counts []int
	for _, stage := range []string{"ready", "open", "closed"} {
		p.WaitFor(stage)
		time.Sleep(500 * time.Millisecond)
		counts = append(counts, count())
		if stage == "closed" {
			b.Printf("%d tunnels at once: %d descriptors before, %d during, %d after; %d MiB at the peak\n",
				connections, counts[0], counts[1], counts[2], testkit.PeakMemory(p.Pid())>>20)
		}
		fmt.Fprintln(stdin)
	}
	if p.Wait().OK(); counts[2] > counts[0] {
		b.Errorf("descriptors were left behind")
	}
}
