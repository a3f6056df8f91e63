package output

import (
	"io"
	"slices"
	"sync"
)

// chunkSize bounds the defuser's buffers, whatever the size of a write.
const chunkSize = 256 << 10

// A stream is stdout or stderr, shared by the command and our own messages.
// The state of the current line lives here, so no mix of writers can assemble
// a workflow command from pieces.
type stream struct {
	mu      sync.Mutex
	dst     io.Writer
	defuser *defuser // nil where no runner reads the stream
	started bool
	midLine bool
}

func newStream(dst io.Writer, inert bool) *stream {
	s := &stream{dst: dst}
	if inert {
		s.defuser = newDefuser()
	}
	return s
}

func (s *stream) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.started
	s.started, s.midLine = true, p[len(p)-1] != '\n'
	if s.defuser == nil {
		return s.dst.Write(p)
	}
	// A .NET reader takes a leading byte order mark as a switch to UTF-16 or
	// UTF-32, in which the defuser would not see a command.
	if first && (p[0] == 0 || p[0] >= 0xfe) {
		if _, err := io.WriteString(s.dst, "\n"); err != nil {
			return 0, err
		}
	}
	written := 0
	for chunk := range slices.Chunk(p, chunkSize) {
		if _, err := s.dst.Write(s.defuser.defuse(chunk)); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// writeOwn writes whole lines of ours as they are, starting on a fresh line.
func (s *stream) writeOwn(lines string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		lines = "\n" + lines
	}
	s.started, s.midLine = true, false
	if s.defuser != nil {
		s.defuser.startLine()
	}
	_, _ = io.WriteString(s.dst, lines) // a message that cannot be printed has nowhere else to go
}
