package output

import (
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	tailLines = 200
	// tailCharacters of four bytes each still fit in a variable of a later step.
	tailCharacters = 30_000
	// tailBytes has room for the final CRLF and for a character that was cut.
	tailBytes = (tailCharacters + 2) * utf8.UTFMax
)

// A Tail keeps the end of a stream for the result output, in constant memory.
// The zero value is ready, and safe for concurrent use.
type Tail struct {
	mu  sync.Mutex
	end []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.end) > 3*tailBytes {
		t.end = append(t.end[:0], t.end[len(t.end)-tailBytes:]...)
	}
	t.end = append(t.end, p[max(0, len(p)-tailBytes):]...)
	return len(p), nil
}

// String returns the last 200 lines, 30,000 characters at most, less the final
// newline. NUL and invalid UTF-8, which no later step could take, become U+FFFD.
func (t *Tail) String() string {
	t.mu.Lock()
	text := string(t.end[max(0, len(t.end)-tailBytes):])
	t.mu.Unlock()
	if rest, ok := strings.CutSuffix(text, "\n"); ok {
		text = strings.TrimSuffix(rest, "\r")
	}
	start := len(text)
	for lines, characters := 1, 0; start > 0 && characters < tailCharacters; characters++ {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if r == '\n' {
			if lines++; lines > tailLines {
				break
			}
		}
		start -= size
	}
	return strings.Map(func(r rune) rune {
		if r == 0 {
			return utf8.RuneError
		}
		return r
	}, text[start:])
}
