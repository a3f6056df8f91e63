package markdown

import "strings"

// Span is inline code with its backticks, or the text between two such.
type Span struct {
	Code bool
	Text string
}

// Spans splits text at its inline code. Joined, the spans are the text again.
func Spans(text string) []Span {
	var spans []Span
	start := 0
	unmatched := map[int]bool{} // keeps the search linear on a text full of backticks
	for i := 0; i < len(text); {
		n := backticks(text[i:])
		switch {
		case text[i] == '\\':
			i += 2
			continue
		case n == 0 || unmatched[n]:
			i += max(n, 1)
			continue
		}
		length := closingRun(text[i+n:], n)
		if length < 0 {
			unmatched[n] = true
			continue
		}
		end := i + n + length
		spans = append(spans, Span{Text: text[start:i]}, Span{Code: true, Text: text[i:end]})
		start, i = end, end
	}
	return append(spans, Span{Text: text[start:]})
}

func backticks(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }

// closingRun returns where the first run of exactly n backticks ends, or -1.
func closingRun(s string, n int) int {
	for i := 0; i < len(s); {
		run := backticks(s[i:])
		if run == n {
			return i + n
		}
		i += max(run, 1)
	}
	return -1
}
