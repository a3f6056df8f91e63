package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa finds the first line that a program matches, at one table look-up a
// byte; package regexp is some twenty times slower when it has no literal to
// start from. States are built as the text calls for them.
type dfa struct {
	prog   *syntax.Prog
	table  []state // a row for each state, a column for each byte
	wide   map[wideStep]state
	sets   []threads // by row
	byKey  map[string]state
	seen   []uint32 // the pass in which an instruction was last reached
	pass   uint32
	stack  []uint32
	keyBuf []byte
}

// state is the offset of a row in the table, or one of the two below 0.
type state int32

const (
	unknown   state = -1
	matched   state = -2
	lineStart state = 0

	rowSize = 256
	// When the cache is full it is emptied, so memory stays bounded and time linear.
	maxStates    = 4096
	maxWideSteps = 1 << 16
)

// threads is what a state stands for.
type threads struct {
	pcs []uint32
	// before stands in for the previous character, as far as ^ and \b care.
	before rune
}

type wideStep struct {
	from state
	r    rune
}

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, seen: make([]uint32, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.sets = d.table[:0], d.sets[:0]
	d.wide, d.byKey = map[wideStep]state{}, map[string]state{}
	d.intern(threads{before: -1})
}

// scan runs from s over text, which must not end inside a character. It stops
// with matched at the byte that follows the first match, which may be the line
// feed; otherwise it returns the state at the end.
func (d *dfa) scan(s state, text []byte) (state, int) {
	table := d.table
	for i := 0; i < len(text); i++ {
		next := table[int(s)+int(text[i])]
		if next < 0 {
			r, size := utf8.DecodeRune(text[i:])
			if next == unknown {
				next, table = d.step(s, r), d.table
			}
			if next == matched {
				return matched, i
			}
			i += size - 1
		}
		s = next
	}
	return s, len(text)
}

func (d *dfa) step(s state, r rune) state {
	if next, ok := d.wide[wideStep{s, r}]; ok {
		return next
	}
	from := d.sets[s/rowSize]
	if len(d.sets) >= maxStates || len(d.wide) >= maxWideSteps {
		d.reset()
		s = d.intern(from)
	}
	next := d.follow(from, r)
	if r < utf8.RuneSelf {
		d.table[int(s)+int(r)] = next
	} else {
		d.wide[wideStep{s, r}] = next
	}
	return next
}

// follow moves every thread, and a new one, over r.
func (d *dfa) follow(from threads, r rune) state {
	to := threads{before: ' '}
	switch {
	case r == '\n':
		r = -1 // each line is a text of its own
	case syntax.IsWordChar(r):
		to.before = 'a'
	}
	holds := syntax.EmptyOpContext(from.before, r)
	d.pass++
	d.stack = append(append(d.stack[:0], from.pcs...), uint32(d.prog.Start))
	for len(d.stack) > 0 {
		pc := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.seen[pc] == d.pass {
			continue
		}
		d.seen[pc] = d.pass
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.pcs = append(to.pcs, inst.Out)
			}
		}
	}
	if r == -1 {
		return lineStart
	}
	slices.Sort(to.pcs)
	to.pcs = slices.Compact(to.pcs)
	return d.intern(to)
}

func (d *dfa) intern(t threads) state {
	d.keyBuf = append(d.keyBuf[:0], byte(t.before))
	for _, pc := range t.pcs {
		d.keyBuf = binary.AppendUvarint(d.keyBuf, uint64(pc))
	}
	if s, ok := d.byKey[string(d.keyBuf)]; ok {
		return s
	}
	s := state(len(d.table))
	for range rowSize {
		d.table = append(d.table, unknown)
	}
	d.sets = append(d.sets, t)
	d.byKey[string(d.keyBuf)] = s
	return s
}
