package main

import (
	"fmt"
	"os"
	"runtime"
)

// B is to a benchmark what testing.T is to a test: testkit takes either.
type B struct {
	quick    bool
	failed   bool
	cleanups []func()
}

// Part runs f, which a skip or a failure ends without ending the benchmark.
// Use it to set up a contender that a machine may lack.
func (b *B) Part(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// Scale is n, or a tenth of it with -quick.
func (b *B) Scale(n int) int {
	if b.quick {
		return max(n/10, 1)
	}
	return n
}

// Printf prints results.
func (*B) Printf(format string, args ...any) { fmt.Fprintf(os.Stdout, format, args...) }

// Helper does nothing: messages carry no line numbers.
func (*B) Helper() {}

// Cleanup has f run when the benchmark has ended.
func (b *B) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// Errorf fails the benchmark.
func (b *B) Errorf(format string, args ...any) {
	b.failed = true
	b.Printf("FAILED: "+format+"\n", args...)
}

// Fatalf fails the benchmark and ends the current part.
func (b *B) Fatalf(format string, args ...any) {
	b.Errorf(format, args...)
	runtime.Goexit()
}

// Skipf ends the current part.
func (b *B) Skipf(format string, args ...any) {
	b.Printf(format+"\n", args...)
	runtime.Goexit()
}
