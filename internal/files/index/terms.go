package index

import (
	"unicode"
	"unicode/utf8"
)

// term is the hash of a word in lower case, so the index needs no dictionary.
// At 40 bits, one query term in a million meets a stranger in a tree of a
// million different words.
type term uint64

const termBits = 40

// word is a running FNV-1a hash.
type word struct {
	hash  uint64
	runes int
}

func (w *word) add(r rune) {
	if w.runes == 0 {
		w.hash = 14695981039346656037
	}
	w.hash = (w.hash ^ uint64(r)) * 1099511628211
	w.runes++
}

func (w *word) term() term {
	// FNV leaves the last character out of the top bits; the product spreads it.
	return term(w.hash * 0x9E3779B97F4A7C15 >> (64 - termBits))
}

type class uint8

const (
	other class = iota
	joiner
	lower
	upper
	digit
	ideograph // a word by itself, as its scripts put no spaces between words
)

// classify returns the class and the lower case of text's first character.
func classify(text []byte) (c class, folded rune, size int) {
	switch b := text[0]; {
	case 'a' <= b && b <= 'z':
		return lower, rune(b), 1
	case 'A' <= b && b <= 'Z':
		return upper, rune(b) + 'a' - 'A', 1
	case '0' <= b && b <= '9':
		return digit, rune(b), 1
	case b == '_':
		return joiner, 0, 1
	case b < utf8.RuneSelf:
		return other, 0, 1
	}
	switch r, size := utf8.DecodeRune(text); {
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
		return ideograph, r, size
	case unicode.IsUpper(r):
		return upper, unicode.ToLower(r), size
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return lower, r, size
	default:
		return other, 0, size
	}
}

// splitter collects the terms of a text.
type splitter struct {
	terms       []term
	part, whole word
}

// appendTerms adds the words of text to terms. An identifier gives its parts
// and also itself, so parseHTTPHeader and parse_http_header are the same four
// terms, and either ranks above prose that has the three words apart.
func appendTerms(terms []term, text []byte) []term {
	s := splitter{terms: terms}
	for before := other; len(text) > 0; {
		c, r, size := classify(text)
		text = text[size:]
		switch c {
		case other:
			s.endIdentifier()
		case joiner:
			s.endPart()
		case ideograph:
			s.endIdentifier()
			var w word
			w.add(r)
			s.terms = append(s.terms, w.term())
		default:
			if c != before && (c != lower || before != upper) || c == upper && startsWord(text) {
				s.endPart()
			}
			s.part.add(r)
			s.whole.add(r)
		}
		before = c
	}
	s.endIdentifier()
	return s.terms
}

// startsWord reports whether the capital in front of rest begins a word, as
// the S of HTTPServer does and the L of URLs does not.
func startsWord(rest []byte) bool {
	isLower := func(i int) bool { return i < len(rest) && 'a' <= rest[i] && rest[i] <= 'z' }
	return isLower(0) && (rest[0] != 's' || isLower(1))
}

func (s *splitter) endPart() {
	if s.part.runes > 1 {
		s.terms = append(s.terms, s.part.term())
	}
	s.part.runes = 0
}

func (s *splitter) endIdentifier() {
	if s.whole.runes > 1 && s.whole.runes != s.part.runes && !s.lastIs(s.whole.term()) {
		s.terms = append(s.terms, s.whole.term())
	}
	s.whole.runes = 0
	s.endPart()
}

// lastIs spots a name such as __init__, whose only part was added already.
func (s *splitter) lastIs(t term) bool {
	return s.part.runes == 0 && len(s.terms) > 0 && s.terms[len(s.terms)-1] == t
}
