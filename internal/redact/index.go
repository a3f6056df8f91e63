package redact

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A span is a stretch of text to drop.
type span struct {
	start, end int
	open       class // for a token that runs to the end of the text: what would continue it
}

// A scan is one search through a piece of text.
type scan struct {
	text      []byte
	before    byte // what preceded text; zero at the start of a stream
	final     bool // nothing follows text
	firstOnly bool // one span is enough

	spans   []span // in no order
	settled int    // no match that starts before here depends on what follows text
}

func (s *scan) undecidedAt(at int) {
	if !s.final {
		s.settled = min(s.settled, at)
	}
}

// An index finds patterns. Sieves pick the few positions that are worth a walk of the trie.
type index struct {
	root   node
	sieves []sieve
}

// A sieve looks at only every stride-th position. That is enough for patterns
// so long that one of these samples must fall wholly within them.
type sieve struct {
	stride int
	keep   uint64 // masks a loaded word down to the sample's width
	shift  uint   // turns a hash into a slot
	// Bit k of a slot says that some pattern has such a sample k bytes from its start.
	slots []uint8
}

const (
	wordSize = 8
	// Two hashes share the slots: the second weeds out the first's collisions.
	firstHash  = 0x9e3779b97f4a7c15
	secondHash = 0xc2b2ae3d27d4eb4f
)

func newIndex(sorted []string) *index {
	if len(sorted) == 0 {
		return &index{}
	}
	x := &index{root: newNode(sorted, 0)}
	// Short patterns get sieves of their own, so as not to slow the search for long ones.
	rest := sorted
	for _, shortest := range []int{2*wordSize - 1, MinLength, 1} {
		var group, shorter []string
		for _, p := range rest {
			if len(p) >= shortest {
				group = append(group, p)
			} else {
				shorter = append(shorter, p)
			}
		}
		if rest = shorter; len(group) > 0 {
			x.sieves = append(x.sieves, newSieve(group))
		}
	}
	return x
}

func newSieve(group []string) sieve {
	shortest := len(slices.MinFunc(group, func(a, b string) int { return len(a) - len(b) }))
	stride := min(wordSize, (shortest+1)/2)
	width := min(wordSize, shortest-stride+1)
	slotBits := min(max(bits.Len(uint(len(group)*stride))+4, 12), 20)
	v := sieve{
		stride: stride,
		keep:   ^uint64(0) >> (64 - 8*width),
		shift:  uint(64 - slotBits),
		slots:  make([]uint8, 1<<slotBits),
	}
	for _, p := range group {
		var head [2 * wordSize]byte
		copy(head[:], p)
		for k := range stride {
			sample := binary.LittleEndian.Uint64(head[k:]) & v.keep
			v.slots[sample*firstHash>>v.shift] |= 1 << k
			v.slots[sample*secondHash>>v.shift] |= 1 << k
		}
	}
	return v
}

// next returns the first sample from at on that may lie in a pattern, and how
// far in. The offsets are zero when the text has no more whole samples.
func (v *sieve) next(text []byte, at int) (int, uint8) {
	slots, keep, shift, stride := v.slots, v.keep, v.shift&63, v.stride
	for ; at+wordSize <= len(text); at += stride {
		sample := binary.LittleEndian.Uint64(text[at:at+wordSize]) & keep
		if offsets := slots[sample*firstHash>>shift] & slots[sample*secondHash>>shift]; offsets != 0 {
			return at, offsets
		}
	}
	return at, 0
}

func (x *index) find(s *scan) {
	if len(x.sieves) == 0 {
		return
	}
	for i := range x.sieves {
		x.sift(s, &x.sieves[i])
	}
	// The last few positions have no whole sample after them.
	for at := max(len(s.text)-2*wordSize, 0); at < len(s.text); at++ {
		x.check(s, at)
	}
}

func (x *index) sift(s *scan, v *sieve) {
	for at, offsets := v.next(s.text, 0); offsets != 0; at, offsets = v.next(s.text, at+v.stride) {
		for ; offsets != 0; offsets &= offsets - 1 {
			if start := at - bits.TrailingZeros8(offsets); start >= 0 {
				x.check(s, start)
			}
		}
		if s.firstOnly && len(s.spans) > 0 {
			return
		}
	}
}

func (x *index) check(s *scan, at int) {
	length, undecided := x.root.match(s.text[at:])
	if length > 0 {
		s.spans = append(s.spans, span{start: at, end: at + length})
	}
	if undecided {
		s.undecidedAt(at)
	}
}
