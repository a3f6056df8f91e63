package testkit

import (
	"bytes"
	"fmt"
	"io"
	"time"
)

// PeakMemory waits for the end of the entry process, and returns the most that
// it had resident. The kernel's figure at exit would include its children's,
// and the memory of this process when it forked.
func (p *Process) PeakMemory() (peak int64) {
	waitUntil(patience, func() bool {
		peak = max(peak, PeakMemory(p.Pid()))
		time.Sleep(10 * time.Millisecond)
		return p.Ended()
	})
	return peak
}

// PeakMemory is the most bytes that a live process has had resident so far.
func PeakMemory(pid int) int64 {
	var kib int64
	_, value, _ := bytes.Cut(procFile(pid, "status"), []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(value), &kib) // a process that has ended has none
	return kib << 10
}

// A Sink counts a stream that is too large to keep.
type Sink struct{ Bytes int64 }

func (s *Sink) Write(p []byte) (int, error) {
	s.Bytes += int64(len(p))
	return len(p), nil
}

// ReadFrom empties a pipe with each read, so that the reader is not what is measured.
func (s *Sink) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{s}, struct{ io.Reader }{r}, make([]byte, 1<<20))
}
