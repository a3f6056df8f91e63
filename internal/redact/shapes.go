package redact

import (
	"math/bits"
	"sync"
)

// A class is a set of character classes, a bit for each.
type class uint8

const (
	upper  class = 1 << iota // A-Z 0-9
	alnum                    // and a-z
	word                     // and _ -
	dotted                   // and .
)

var classes = sync.OnceValue(func() *[256]class {
	var table [256]class
	for c := range table {
		switch {
		case 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
			table[c] = upper | alnum | word | dotted
		case 'a' <= c && c <= 'z':
			table[c] = alnum | word | dotted
		case c == '_', c == '-':
			table[c] = word | dotted
		case c == '.':
			table[c] = dotted
		}
	}
	return &table
})

// A shape is a prefix, then at least count characters of the class head, then
// any number of the class tail. Issuers lengthen their tokens, so none has an upper bound.
type shape struct {
	prefix     string
	count      int
	head, tail class
	wordStart  bool // the prefix also ends ordinary words, as "sk-" does "task-"
}

// shortestShape is how many characters of the class word every shape starts with.
const shortestShape = 20

var shapes = [...]shape{
	{"ghp_", 30, alnum, word, false}, // GitHub
	{"gho_", 30, alnum, word, false},
	{"ghu_", 30, alnum, word, false},
	{"ghr_", 30, alnum, word, false},
	{"ghs_", 30, alnum, word, false},
	{"ghs_", 30, word, dotted, true}, // an app's id and a JWT
	{"github_pat_", 22, alnum, word, false},
	{"glpat-", 20, word, dotted, false}, // GitLab
	{"sk-ant-", 24, word, word, true},   // Anthropic
	{"sk-proj-", 24, word, word, true},  // OpenAI
	{"sk-svcacct-", 24, word, word, true},
	{"sk-admin-", 24, word, word, true},
	{"sk-or-v1-", 24, alnum, word, true}, // OpenRouter
	{"sk-", 32, alnum, word, true},
	{"AIza", 35, word, word, true},   // Google
	{"AKIA", 16, upper, upper, true}, // AWS
	{"ASIA", 16, upper, upper, true},
	{"xoxb-", 20, word, word, false}, // Slack
	{"xoxp-", 20, word, word, false},
	{"npm_", 36, alnum, alnum, false},
	{"pypi-AgE", 30, word, word, false},
	{"hf_", 34, alnum, alnum, true},       // Hugging Face
	{"sk_live_", 20, alnum, alnum, false}, // Stripe
	{"rk_live_", 20, alnum, alnum, false},
	{"eyJhbGciOi", 10, word, dotted, false}, // a JWT whose header starts with alg, typ or kid
	{"eyJ0eXAiOi", 10, word, dotted, false},
	{"eyJraWQiOi", 10, word, dotted, false},
}

// shapesByByte gives, for each of a prefix's first three bytes, a bit for each shape that has it there.
var shapesByByte = sync.OnceValue(func() *[3][256]uint32 {
	var table [3][256]uint32
	for i, sh := range shapes {
		for k := range table {
			table[k][sh.prefix[k]] |= 1 << i
		}
	}
	return &table
})

type shapeSearch struct {
	*scan
	classes *[256]class
	// tailEnd remembers where the last run of each class ended, so that tokens
	// within a token do not each walk to its end.
	tailEnd [dotted + 1]int
}

func findShapes(s *scan) {
	// A sample every stride bytes falls wholly within the start of any token.
	const stride = shortestShape - wordSize + 1
	search := shapeSearch{scan: s, classes: classes()}
	c, by, text := search.classes, shapesByByte(), s.text
	from := 0
	for ; from+shortestShape <= len(text); from += stride {
		w := (*[shortestShape]byte)(text[from:])
		if c[w[12]]&c[w[13]]&c[w[14]]&c[w[15]]&c[w[16]]&c[w[17]]&c[w[18]]&c[w[19]]&word == 0 {
			continue
		}
		// A token that covers the sample also covers the six bytes before it, or the six after.
		if c[w[6]]&c[w[7]]&c[w[8]]&c[w[9]]&c[w[10]]&c[w[11]]&word == 0 && from+shortestShape+6 <= len(text) {
			if n := (*[6]byte)(text[from+shortestShape:]); c[n[0]]&c[n[1]]&c[n[2]]&c[n[3]]&c[n[4]]&c[n[5]]&word == 0 {
				continue
			}
		}
		for k := range stride {
			if candidates := by[0][w[k]] & by[1][w[k+1]] & by[2][w[k+2]]; candidates != 0 {
				search.try(from+k, candidates)
			}
		}
	}
	for ; from < len(text); from++ {
		search.try(from, by[0][text[from]])
	}
}

func (s *shapeSearch) try(at int, candidates uint32) {
	before := s.before
	if at > 0 {
		before = s.text[at-1]
	}
	for ; candidates != 0; candidates &= candidates - 1 {
		if sh := &shapes[bits.TrailingZeros32(candidates)]; !sh.wordStart || s.classes[before]&alnum == 0 {
			s.match(at, sh)
		}
	}
}

func (s *shapeSearch) match(at int, sh *shape) {
	body := min(at+len(sh.prefix), len(s.text))
	if string(s.text[at:body]) != sh.prefix[:body-at] {
		return
	}
	tail := at + len(sh.prefix) + sh.count
	head := s.text[body:min(tail, len(s.text))]
	if n, _ := run(s.classes, head, sh.head); n < len(head) {
		return
	}
	if tail > len(s.text) {
		s.undecidedAt(at)
		return
	}
	// The head is of the tail's class too, so a run that covers at covers the head.
	if s.tailEnd[sh.tail] <= at {
		n, _ := run(s.classes, s.text[tail:], sh.tail)
		s.tailEnd[sh.tail] = tail + n
	}
	found := span{start: at, end: s.tailEnd[sh.tail]}
	if found.end == len(s.text) {
		found.open = sh.tail
	}
	s.spans = append(s.spans, found)
}

// run returns the length of the longest start of text that is all of one of
// the classes, and those of them that the whole text is of.
func run(table *[256]class, text []byte, of class) (int, class) {
	for i, c := range text {
		if of &= table[c]; of == 0 {
			return i, 0
		}
	}
	return len(text), of
}
