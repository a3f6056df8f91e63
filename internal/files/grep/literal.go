package grep

import (
	"bytes"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is a piece of text that is looked for by its rarest byte, since the
// processor finds a single byte many times faster than the DFA runs.
type needle struct {
	text   []byte
	fold   bool // ASCII case is ignored
	anchor byte
	offset int // of the anchor in text
}

// maxCost is the share of a text's bytes at which stopping for each of them is
// no faster than the DFA.
const maxCost = 0.15

// required returns needles of which every match holds one, or nil.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literalNeedles(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			best = cheaper(best, required(sub))
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if needles == nil {
				return nil
			}
			all = append(all, needles...)
		}
		return cheaper(nil, all)
	}
	return nil
}

func literalNeedles(runes []rune, fold bool) []needle {
	unusable := func(r rune) bool {
		// U+FFFD also matches any invalid byte; k and s have a third case outside ASCII.
		return r == utf8.RuneError || fold && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
	}
	var best []needle
	for _, text := range strings.FieldsFunc(string(runes), unusable) {
		for i := range len(text) {
			needles := []needle{{[]byte(text), fold, text[i], i}}
			if other := unicode.SimpleFold(rune(text[i])); fold && other != rune(text[i]) {
				needles = append(needles, needle{[]byte(text), fold, byte(other), i})
			}
			best = cheaper(best, needles)
		}
	}
	return best
}

func cheaper(a, b []needle) []needle {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

func cost(needles []needle) float64 {
	if needles == nil {
		return maxCost
	}
	total := 0.0
	for _, n := range needles {
		// Each needle is a pass over the text, a stop at each anchor, and a run of
		// the DFA over each line that holds it, which short ones often cause.
		length := float64(len(n.text))
		total += 0.004 + frequency(n.anchor)*(1+8/(length*length))
	}
	return total
}

// frequency guesses a byte's share of source code.
func frequency(b byte) float64 {
	const commonFirst = " e\tt0rnaisoc,l.dfupx)(m1g/h=\"b_v2ASy:RTEICO{}k46w3MPLDN8F-*5UB[]V;'97G&H<>zXW!+\\qjY|K#%$`QZJ?@^~"
	rank := strings.IndexByte(commonFirst, b)
	switch {
	case b >= 0xC0:
		return 0.01 // the first byte of a character is shared by a whole alphabet
	case rank < 0:
		return 0.001
	}
	return 0.14 / (1 + float64(rank)*(0.3+float64(rank)/80))
}

// find returns where the needle next starts, or the length of text.
func (n *needle) find(text []byte, from int) int {
	for at := from + n.offset; at < len(text); at++ {
		i := bytes.IndexByte(text[at:], n.anchor)
		if i < 0 {
			break
		}
		at += i
		start := at - n.offset
		end := start + len(n.text)
		if end > len(text) {
			break
		}
		// The ends rule out most places without a call; 0x20 is ASCII's case bit.
		if (text[start]^n.text[0]|text[end-1]^n.text[len(n.text)-1])&^0x20 != 0 {
			continue
		}
		if bytes.Equal(text[start:end], n.text) || n.fold && bytes.EqualFold(text[start:end], n.text) {
			return start
		}
	}
	return len(text)
}
