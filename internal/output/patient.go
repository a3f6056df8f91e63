package output

import (
	"io"
	"os"
	"sync"
	"time"
)

// lastWait is how long a write may take once the run has to end.
const lastWait = time.Second

// A Patient writer waits for a slow reader as long as the run may go on. After
// that it gives a reader that has stalled up, so that the run can still end and
// set its outputs. It is safe for concurrent use.
type Patient struct {
	dst   io.Writer
	hurry <-chan struct{}

	mu      sync.Mutex
	buffer  []byte
	start   chan struct{}
	result  chan error
	stalled bool
}

// NewPatient returns a writer to dst whose patience ends when hurry is closed.
func NewPatient(dst io.Writer, hurry <-chan struct{}) *Patient {
	return &Patient{dst: dst, hurry: hurry}
}

func (p *Patient) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled {
		return 0, os.ErrDeadlineExceeded
	}
	if p.start == nil {
		p.start, p.result = make(chan struct{}), make(chan error, 1)
		go p.work()
	}
	// A write that we gave up goes on reading its buffer, so that cannot be the caller's.
	p.buffer = append(p.buffer[:0], data...)
	p.start <- struct{}{}
	if err := p.await(); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (p *Patient) await() error {
	select {
	case err := <-p.result:
		return err
	case <-p.hurry:
	}
	select {
	case err := <-p.result:
		return err
	case <-time.After(lastWait):
		p.stalled = true
		return os.ErrDeadlineExceeded
	}
}

// work lasts as long as the process, like the stream that it writes to.
func (p *Patient) work() {
	for range p.start {
		_, err := p.dst.Write(p.buffer)
		p.result <- err
	}
}
