package agent

import (
	"bytes"
	"strings"
)

// lastWords keeps the end of a stream, to say why a program gave up.
type lastWords struct {
	tail []byte
	cut  bool
}

func (w *lastWords) Write(p []byte) (int, error) {
	const keep = 16 << 10
	if w.tail = append(w.tail, p...); len(w.tail) > 2*keep {
		w.tail, w.cut = append(w.tail[:0], w.tail[len(w.tail)-keep:]...), true
	}
	return len(p), nil
}

// text returns the last lines as one.
func (w *lastWords) text(redact func(string) string) string {
	const shown = 8
	tail := w.tail
	if w.cut { // The first line may begin with the end of a secret.
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	var lines []string
	for line := range strings.Lines(redact(string(tail))) {
		isStackFrame := strings.HasPrefix(line, "    at ")
		if line = oneLine(line); line != "" && !isStackFrame {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-shown):], " ⏎ ")
}
