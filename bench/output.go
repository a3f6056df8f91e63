package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/testkit"
)

func init() {
	register("output", "1 GB through the action, captured, with 200 secrets to redact", benchOutput)
}

// A stream repeats a block of this size, which stays in the page cache.
const blockSize = 10_000_000

func benchOutput(b *B) {
	r := testkit.NewRunner(b, testkit.Default())
	secrets := make([]string, 200)
	for i := range secrets {
		secrets[i] = rand.Text() + strings.ToLower(rand.Text()[:i%15])
	}
	writeBlock(r, "log", func(i int) string {
		if i%1000 == 0 {
			return "request signed with " + secrets[i/1000%len(secrets)] + "\n"
		}
		return fmt.Sprintf("2026-01-02T15:04:%02d.%06dZ INFO worker-%d compiled pkg/server/handler_%d.go in %d ms\n", i%60, i, i%8, i*7919%10007, i%977)
	})
	writeBlock(r, "near-misses", func(i int) string {
		secret := secrets[i%len(secrets)]
		return secret[:len(secret)-1] + "!\n"
	})
	writeBlock(r, "line", func(i int) string { return fmt.Sprintf(`{"id":%d,"ok":true},`, i) })

	mask, gigabyte := strings.Join(secrets, "\n"), b.Scale(100)
	medians := b.Compare(7,
		barePipe(b, r, stream{"log", gigabyte}),
		throughAction(b, r, "log lines", stream{"log", gigabyte}, mask),
		throughAction(b, r, "near misses", stream{"near-misses", gigabyte}, mask),
	)
	b.Printf("log lines pass at %.2f× a bare pipe's rate; near misses take %.1f× as long\n\n",
		ratio(medians[0], medians[1]), ratio(medians[2], medians[1]))

	line := stream{"line", b.Scale(20)}
	b.Compare(7, barePipe(b, r, line), throughAction(b, r, "one 200 MB line", line, mask))
}

func writeBlock(r *testkit.Runner, name string, piece func(int) string) {
	var block strings.Builder
	for i := 1; block.Len() < blockSize; i++ {
		block.WriteString(piece(i))
	}
	r.WriteFile(name, block.String()[:blockSize])
}

type stream struct {
	block string
	times int
}

func (s stream) script() string { return "cat" + strings.Repeat(" "+s.block, s.times) }

func (s stream) rate(took time.Duration) string {
	return fmt.Sprintf("%.0f MB/s", float64(s.times*blockSize)/1e6/took.Seconds())
}

// check allows for the secrets that were redacted.
func (s stream) check(b *B, got *testkit.Sink) {
	if want := int64(s.times * blockSize); got.Bytes < want*99/100 {
		b.Fatalf("%d of %d bytes arrived", got.Bytes, want)
	}
}

func barePipe(b *B, r *testkit.Runner, s stream) Contender {
	return Contender{Name: "bare pipe", Note: s.rate, Run: func() time.Duration {
		var sink testkit.Sink
		cmd := r.Program("bash", "-c", s.script())
		cmd.Stdout = &sink
		took := r.Run(cmd).OK().Took
		s.check(b, &sink)
		return took
	}}
}

func throughAction(b *B, r *testkit.Runner, name string, s stream, mask string) Contender {
	var peak int64
	return Contender{
		Name: name,
		Run: func() time.Duration {
			var sink testkit.Sink
			cmd := r.ActionCommand(testkit.Inputs{"run": s.script(), "mask": mask})
			cmd.Stdout = &sink
			p := r.Start(cmd)
			peak = max(peak, p.PeakMemory())
			took := p.Wait().OK().Took
			s.check(b, &sink)
			return took
		},
		Note: func(median time.Duration) string {
			return fmt.Sprintf("%s, supervisor's peak %.1f MiB", s.rate(median), float64(peak)/(1<<20))
		},
	}
}
