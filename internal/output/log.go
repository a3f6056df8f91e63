package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// logPart is how much of each end of the output a log file keeps.
const logPart = 32 << 20

// A Log is a file with the first and the last 32 MiB of what was written. The
// last part waits in a ring on disk until Close. It is safe for concurrent use.
type Log struct {
	mu    sync.Mutex
	file  *os.File
	ring  *os.File // nameless; nil until the first part is full
	part  int64
	total int64
	err   error
}

// CreateLog creates the log at path, which must not exist, for its owner alone.
func CreateLog(path string) (*Log, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("create the log file: %w", err)
	}
	return &Log{file: file, part: logPart}, nil
}

// Write never fails: a full disk must not end the command. Close reports it.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rest := p; len(rest) > 0 && l.err == nil; {
		var n int
		n, l.err = l.writePiece(rest[:min(int64(len(rest)), l.part-l.total%l.part)])
		l.total += int64(n)
		rest = rest[n:]
	}
	return len(p), nil
}

// writePiece writes p, which does not cross the end of a part.
func (l *Log) writePiece(p []byte) (int, error) {
	if l.total < l.part {
		return l.file.Write(p)
	}
	if l.ring == nil {
		ring, err := os.CreateTemp(filepath.Dir(l.file.Name()), "log-end-")
		if err != nil {
			return 0, err
		}
		l.ring = ring
		if err := os.Remove(ring.Name()); err != nil {
			return 0, err
		}
	}
	return l.ring.WriteAt(p, l.total%l.part)
}

// Close completes the file. An error means that the log lacks some output.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.err
	if l.ring != nil {
		err = errors.Join(err, l.appendRing(), l.ring.Close())
	}
	if err = errors.Join(err, l.file.Close()); err != nil {
		return fmt.Errorf("the log file is incomplete (free some disk space, or set state-dir): %w", err)
	}
	return nil
}

func (l *Log) appendRing() error {
	var kept io.Reader = io.NewSectionReader(l.ring, 0, l.total-l.part)
	if missing := l.total - 2*l.part; missing > 0 {
		if _, err := fmt.Fprintf(l.file, "\n[infraweaver: %d bytes left out]\n", missing); err != nil {
			return err
		}
		oldest := l.total % l.part
		kept = io.MultiReader(io.NewSectionReader(l.ring, oldest, l.part-oldest), io.NewSectionReader(l.ring, 0, oldest))
	}
	_, err := io.Copy(l.file, kept)
	return err
}
