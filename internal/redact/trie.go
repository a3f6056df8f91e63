package redact

import "strings"

// A node is part of a path-compressed trie, so that checking a position costs
// the same however many secrets share a prefix.
type node struct {
	label    string
	complete bool   // a pattern ends after label
	firsts   string // the first byte of each child's label
	children []node
}

// newNode builds the trie of sorted, distinct patterns that agree on their first depth bytes.
func newNode(sorted []string, depth int) node {
	first, last := sorted[0], sorted[len(sorted)-1]
	end := depth
	for end < len(first) && first[end] == last[end] {
		end++
	}
	n := node{label: first[depth:end], complete: end == len(first)}
	if n.complete {
		sorted = sorted[1:]
	}
	for len(sorted) > 0 {
		count := 1
		for count < len(sorted) && sorted[count][end] == sorted[0][end] {
			count++
		}
		n.firsts += sorted[0][end : end+1]
		n.children = append(n.children, newNode(sorted[:count], end))
		sorted = sorted[count:]
	}
	return n
}

// match returns the length of the longest pattern that text starts with, and
// whether more text could make a longer one.
func (n *node) match(text []byte) (longest int, undecided bool) {
	for at := 0; ; {
		rest := text[at:]
		if len(rest) < len(n.label) {
			return longest, string(rest) == n.label[:len(rest)]
		}
		if string(rest[:len(n.label)]) != n.label {
			return longest, false
		}
		at += len(n.label)
		if n.complete {
			longest = at
		}
		if at == len(text) {
			return longest, len(n.children) > 0
		}
		child := strings.IndexByte(n.firsts, text[at])
		if child < 0 {
			return longest, false
		}
		n = &n.children[child]
	}
}
