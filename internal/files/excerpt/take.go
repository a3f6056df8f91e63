// Package excerpt carries chosen lines of a file from inside the sandbox,
// where they are cut out, to outside, where secrets are known. A secret that a
// cut divides could not be recognised there, so each piece travels with a
// margin of the bytes around it, which is searched but never shown.
package excerpt

import (
	"bytes"
	"errors"
	"io"
	"math"
)

// Range is the lines First to Last of a file, counted from 1.
type Range struct{ First, Last int }

// Excerpt is some lines of one file, in order.
type Excerpt []Block

// Block is one run of a file's bytes, margins included.
type Block struct {
	Data  []byte
	Spans []Span
}

// Span is the part of one line that may be shown.
type Span struct {
	Number        int
	From, To      int   // in the block's Data, without the line feed
	Before, After int64 // how many bytes of a long line are left out
}

const (
	// lineCost is charged for each line, for its number and its end.
	lineCost = 8
	// maxCarried bounds the bytes of a whole result, margins included.
	maxCarried = 4 << 20
)

// Cutter takes excerpts until its budget is spent.
type Cutter struct {
	Width  int // the most bytes to show of one line
	Budget int // the bytes that may still be shown
	Margin int // at least the length of the longest secret

	carried int64
	more    bool
	buf     []byte
}

// More reports whether the last file goes on after what was taken of it.
func (c *Cutter) More() bool { return c.more }

// Spent reports whether a line was refused for want of budget.
func (c *Cutter) Spent() bool { return c.Budget < 0 }

// Take cuts out ranges, which must be ordered by their first lines. Of a long
// line it keeps the start, or the part around the column that focus gives.
func (c *Cutter) Take(file io.ReaderAt, ranges []Range, focus map[int]int64) (Excerpt, error) {
	if c.buf == nil {
		c.buf = make([]byte, 64<<10)
	}
	lines := scanner{r: io.NewSectionReader(file, 0, math.MaxInt64), buf: c.buf}
	var pieces []piece
	for _, r := range ranges {
		lines.skipTo(r.First)
		for lines.passed < r.Last && !c.Spent() {
			start, end, ok := lines.next()
			if !ok {
				break
			}
			pieces = c.add(pieces, lines.passed, start, end, focus[lines.passed])
		}
	}
	c.more = c.Spent() || lines.more()
	if lines.err != nil && !errors.Is(lines.err, io.EOF) {
		return nil, lines.err
	}
	return fill(file, pieces)
}

// piece is a block that is still to be read.
type piece struct {
	start, end int64
	spans      []Span
}

func (c *Cutter) add(pieces []piece, number int, start, end, column int64) []piece {
	width, margin := int64(c.Width), int64(c.Margin)
	from := max(start, min(start+column-width/2, end-width))
	to := min(end, from+width)
	if c.Budget -= int(to-from) + lineCost; c.carried > maxCarried {
		c.Budget = -1
	}
	if c.Spent() {
		return pieces
	}
	if low := max(0, from-margin); len(pieces) == 0 || low > pieces[len(pieces)-1].end {
		pieces = append(pieces, piece{start: low, end: low})
	}
	p := &pieces[len(pieces)-1]
	c.carried += to + margin - p.end
	p.end = to + margin
	p.spans = append(p.spans, Span{number, int(from - p.start), int(to - p.start), from - start, end - to})
	return pieces
}

func fill(file io.ReaderAt, pieces []piece) (Excerpt, error) {
	var blocks Excerpt
	for _, p := range pieces {
		data := make([]byte, p.end-p.start)
		n, err := file.ReadAt(data, p.start)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if n < p.spans[len(p.spans)-1].To {
			return nil, errors.New("shrank while it was read; try again")
		}
		blocks = append(blocks, Block{data[:n], p.spans})
	}
	return blocks, nil
}

// scanner finds where lines start and end, in constant memory.
type scanner struct {
	r      io.Reader
	buf    []byte
	rest   []byte // read and not yet passed
	offset int64  // of rest in the file
	passed int    // lines
	err    error
}

func (s *scanner) more() bool {
	for len(s.rest) == 0 && s.err == nil {
		var n int
		n, s.err = s.r.Read(s.buf)
		s.rest = s.buf[:n]
	}
	return len(s.rest) > 0
}

func (s *scanner) advance(n int) {
	s.rest, s.offset = s.rest[n:], s.offset+int64(n)
}

func (s *scanner) skipTo(number int) {
	for s.passed < number-1 && s.more() {
		if n := bytes.Count(s.rest, []byte{'\n'}); s.passed+n < number-1 {
			s.passed += n
			s.advance(len(s.rest))
			continue
		}
		for s.passed < number-1 {
			s.next()
		}
	}
}

func (s *scanner) next() (start, end int64, ok bool) {
	if !s.more() {
		return 0, 0, false
	}
	start = s.offset
	s.passed++
	for s.more() {
		if i := bytes.IndexByte(s.rest, '\n'); i >= 0 {
			s.advance(i + 1)
			return start, s.offset - 1, true
		}
		s.advance(len(s.rest))
	}
	return start, s.offset, true
}
