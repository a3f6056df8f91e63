package output

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A defuser breaks up the two marks of a workflow command with a space: "::"
// at the start of a line, after any white space, and "##[" anywhere.
//
// ::stop-commands:: cannot do this job, because the runner loses the order
// between stdout and stderr. Nor can an invisible character, which .NET's
// culture-aware comparisons skip. The space goes before the mark's last byte,
// so nothing is ever held back.
type defuser struct {
	// window starts with a few bytes that stand for all that came before.
	window []byte
	gaps   []int
	out    []byte
}

func newDefuser() *defuser {
	d := new(defuser)
	d.startLine()
	return d
}

func (d *defuser) startLine() { d.window = append(d.window[:0], '\n') }

// defuse returns the next piece of the stream, made inert. The result is p
// itself, or valid until the next call.
func (d *defuser) defuse(p []byte) []byte {
	known := len(d.window)
	d.window = append(d.window, p...)
	d.findGaps()
	d.shrinkWindow()
	if len(d.gaps) == 0 {
		return p
	}
	d.out = d.out[:0]
	from := 0
	for _, gap := range d.gaps {
		d.out = append(append(d.out, p[from:gap-known]...), ' ')
		from = gap - known
	}
	d.out = append(d.out, p[from:]...)
	return d.out
}

// findGaps looks for the marks and only then for a line start before them, so
// that ordinary text passes at the speed of bytes.Index.
func (d *defuser) findGaps() {
	d.gaps = d.gaps[:0]
	for at := colons(d.window, 0); at >= 0; at = colons(d.window, at+2) {
		if atLineStart(d.window[:at]) {
			d.gaps = append(d.gaps, at+1)
		}
	}
	for at := index(d.window, "##[", 0); at >= 0; at = index(d.window, "##[", at+3) {
		d.gaps = append(d.gaps, at+2)
	}
	slices.Sort(d.gaps)
}

// colons is index for "::". It takes eight places at a time, since logs are
// full of single colons, at each of which bytes.Index would stop.
func colons(text []byte, from int) int {
	const ones, all = 0x0101010101010101, 0x0101010101010101 * ':'
	for ; from+9 <= len(text); from += 8 {
		w := (*[9]byte)(text[from:])
		if x := binary.LittleEndian.Uint64(w[:]) ^ all | (binary.LittleEndian.Uint64(w[1:]) ^ all); (x-ones)&^x&(ones<<7) != 0 {
			break
		}
	}
	return index(text, "::", from)
}

func index(text []byte, mark string, from int) int {
	at := bytes.Index(text[from:], []byte(mark))
	if at < 0 {
		return -1
	}
	return from + at
}

// shrinkWindow keeps only what can still become part of a mark.
func (d *defuser) shrinkWindow() {
	w := d.window
	open := len(w) - unfinished(w)
	if atLineStart(w[:open]) {
		n := copy(w[1:], w[open:])
		w[0] = '\n'
		d.window = w[:1+n]
		return
	}
	hashes := 0
	for hashes < min(2, len(w)) && w[len(w)-1-hashes] == '#' {
		hashes++
	}
	d.window = append(w[:0], "x##"[:1+hashes]...)
}

// unfinished returns the length of a colon or a partial character at the end of text.
func unfinished(text []byte) int {
	if text[len(text)-1] == ':' {
		return 1
	}
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		if end := text[len(text)-n:]; utf8.RuneStart(end[0]) && !utf8.FullRune(end) {
			return n
		}
	}
	return 0
}

// atLineStart reports whether text ends in a line break and then only blanks.
func atLineStart(text []byte) bool {
	for len(text) > 0 {
		r, size := utf8.DecodeLastRune(text)
		if r == '\n' || r == '\r' {
			return true
		}
		// Beyond what .NET trims: readers drop a byte order mark, and other
		// languages count some control characters as space.
		if r > ' ' && !unicode.IsSpace(r) && (r < utf8.RuneSelf || !unicode.Is(unicode.Cf, r)) {
			return false
		}
		text = text[:len(text)-size]
	}
	return false
}
