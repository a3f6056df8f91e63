package grep

import (
	"bytes"
	"fmt"
	"io"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/org/infraweaver/internal/files/disk"
)

const (
	bufferSize = 256 << 10
	maxPattern = 4 << 10
	// maxProgram bounds the size of a DFA state, and the time to build one.
	maxProgram = 10_000
)

// pattern is a compiled regular expression. It is shared by all scanners.
type pattern struct {
	prog    *syntax.Prog
	needles []needle
}

// Check says what is wrong with a pattern, without a search.
func Check(expr string) error {
	if len(expr) > maxPattern {
		return fmt.Errorf("the pattern has %d bytes, over the limit of %d; split it up", len(expr), maxPattern)
	}
	_, err := syntax.Parse(expr, syntax.Perl)
	return explainSyntax(err)
}

func explainSyntax(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf(`%w; the syntax is RE2, in which \ makes a special character plain`, err)
}

func compile(expr string, ignoreCase bool) (pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(expr, flags)
	if err != nil {
		return pattern{}, explainSyntax(err)
	}
	re = re.Simplify()
	prog, err := syntax.Compile(re)
	if err != nil {
		return pattern{}, err
	}
	if len(prog.Inst) > maxProgram {
		return pattern{}, fmt.Errorf("the pattern compiles to %d steps, over the limit of %d; split it up", len(prog.Inst), maxProgram)
	}
	return pattern{prog, required(re)}, nil
}

// Match is a line that matches.
type Match struct {
	Line   int
	Column int64 // the byte at which the line's first match ends
}

// scanner searches one file after another, in constant memory.
type scanner struct {
	needles []needle
	next    []int // where each needle next occurs in the text at hand
	dfa     *dfa
	buf     []byte

	limit int
	line  int // the number of the line that is being read
	found []Match
	// A line that is longer than the buffer goes through the DFA in pieces.
	longState  state
	longOffset int64
}

func (p pattern) newScanner(bufferSize, limit int) *scanner {
	return &scanner{
		needles: p.needles, next: make([]int, len(p.needles)), dfa: newDFA(p.prog),
		buf: make([]byte, bufferSize+1), limit: limit,
	}
}

// scan returns the first matches in r, or none if it is binary. An error in
// reading ends the file.
func (s *scanner) scan(r io.Reader) []Match {
	s.line, s.found, s.longState, s.longOffset = 1, nil, lineStart, 0
	room := s.buf[:len(s.buf)-1] // one byte is kept for a missing final line feed
	for held, first := 0, true; len(s.found) < s.limit; first = false {
		var err error
		for n := 0; held < len(room) && err == nil; held += n {
			n, err = r.Read(room[held:])
		}
		text := s.buf[:held]
		if first && disk.IsBinary(text) {
			return nil
		}
		if err != nil {
			if held > 0 && text[held-1] != '\n' || held == 0 && s.longOffset > 0 {
				text = append(text, '\n')
			}
			s.consume(text, true)
			break
		}
		held = copy(room, text[s.consume(text, false):])
	}
	return s.found
}

// consume searches as much of text as can be decided, and returns how much.
func (s *scanner) consume(text []byte, last bool) int {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end == 0 && !last {
		// Leave the last character, which may be incomplete.
		end = len(text) - 1
		for i := end; i > len(text)-1-utf8.UTFMax; i-- {
			if utf8.RuneStart(text[i]) {
				end = i
				break
			}
		}
		s.longPiece(text[:end])
		return end
	}
	start := 0
	if s.longOffset > 0 {
		start = bytes.IndexByte(text, '\n') + 1
		s.longPiece(text[:start])
		s.line, s.longState, s.longOffset = s.line+1, lineStart, 0
	}
	rest := s.lines(text[start:end])
	if !last {
		s.line += bytes.Count(rest, []byte{'\n'})
	}
	return end
}

func (s *scanner) longPiece(text []byte) {
	if s.longState != matched {
		var at int
		if s.longState, at = s.dfa.scan(s.longState, text); s.longState == matched {
			s.found = append(s.found, Match{s.line, s.longOffset + int64(at)})
		}
	}
	s.longOffset += int64(len(text))
}

// lines searches whole lines. It returns those after the last match, which it
// has not counted: most files have no match, and need no line numbers.
func (s *scanner) lines(text []byte) []byte {
	for i := range s.next {
		s.next[i] = -1
	}
	counted := 0
	for from := 0; from < len(text) && len(s.found) < s.limit; {
		start, end := s.candidates(text, from)
		result, at := s.dfa.scan(lineStart, text[start:end])
		if result != matched {
			from = end
			continue
		}
		at += start
		start, from = lineAround(text, at)
		s.line += bytes.Count(text[counted:start], []byte{'\n'})
		s.found = append(s.found, Match{s.line, int64(at - start)})
		counted = start
	}
	return text[counted:]
}

// candidates returns the next lines that may match.
func (s *scanner) candidates(text []byte, from int) (start, end int) {
	if len(s.needles) == 0 {
		return from, len(text)
	}
	for i := range s.needles {
		if s.next[i] < from {
			s.next[i] = s.needles[i].find(text, from)
		}
	}
	at := slices.Min(s.next)
	if at == len(text) {
		return at, at
	}
	return lineAround(text, at)
}

func lineAround(text []byte, at int) (start, end int) {
	return bytes.LastIndexByte(text[:at], '\n') + 1, at + bytes.IndexByte(text[at:], '\n') + 1
}
