package task

import (
	"bytes"
	"unicode/utf8"
)

// MaxCharacters is the most that a Tail returns.
const MaxCharacters = 30_000

const tailBytes = (MaxCharacters + 1) * utf8.UTFMax

// A Tail keeps the end of a stream in constant memory, and counts the rest.
// The zero value is ready.
type Tail struct {
	end          []byte
	bytes, lines int64
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	if len(t.end) > 2*tailBytes {
		t.end = append(t.end[:0], t.end[len(t.end)-tailBytes:]...)
	}
	t.end = append(t.end, p[max(0, len(p)-tailBytes):]...)
	t.bytes += int64(len(p))
	t.lines += int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// An Excerpt is the end of a stream, and the size of what came before.
type Excerpt struct {
	Text               string
	CutBytes, CutLines int64
}

// Last returns at most so many lines, or all for 0, and at most so many characters.
func (t *Tail) Last(lines, characters int) Excerpt {
	kept := lastLines(t.end[max(0, len(t.end)-tailBytes):], lines)
	start := len(kept)
	for n := min(characters, MaxCharacters); start > 0 && n > 0; n-- {
		_, size := utf8.DecodeLastRune(kept[:start])
		start -= size
	}
	kept = kept[start:]
	return Excerpt{text(kept), t.bytes - int64(len(kept)), t.lines - int64(bytes.Count(kept, []byte("\n")))}
}
