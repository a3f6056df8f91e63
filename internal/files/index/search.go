package index

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/excerpt"
)

const (
	// BM25's usual parameters.
	saturation   = 1.2
	lengthWeight = 0.75

	maxQueryTerms = 64
	// hitsPerFile keeps one large file from filling a result.
	hitsPerFile = 2
	// snippetContext is the lines shown on each side of a passage's best line.
	snippetContext = 2
)

// Query is one search.
type Query struct {
	Root   string
	Text   string
	Limit  int
	Cutter excerpt.Cutter
}

// Result is the best passages, best first.
type Result struct {
	Hits    []Hit
	Cut     bool // more passages match
	LeftOut int  // text files that are not in the index
}

// Hit is a passage that matches.
type Hit struct {
	Path    string
	Lines   excerpt.Range
	Score   float64
	Snippet excerpt.Excerpt
}

type candidate struct {
	doc, passage int
	score        float64
}

// Search updates the index and returns the best passages that may be read.
func (ix *Index) Search(q Query, mayRead func(path string) bool) (Result, error) {
	terms := appendTerms(nil, []byte(q.Text))
	slices.Sort(terms)
	switch terms = slices.Compact(terms); {
	case len(terms) == 0:
		return Result{}, errors.New("the query has no word of two letters or more; use grep for symbols")
	case len(terms) > maxQueryTerms:
		return Result{}, fmt.Errorf("the query has %d different words; give at most %d", len(terms), maxQueryTerms)
	}
	if err := ix.refresh(q.Root); err != nil {
		return Result{}, err
	}
	var result Result
	for _, doc := range ix.docs {
		if doc.leftOut {
			result.LeftOut++
		}
	}
	ranked, weights := ix.rank(terms)
	taken := map[int]int{}
	for _, c := range ranked {
		path := ix.docs[c.doc].path
		if !mayRead(path) {
			continue
		}
		if len(result.Hits) == q.Limit || q.Cutter.Spent() {
			result.Cut = true
			break
		}
		if taken[c.doc]++; taken[c.doc] > hitsPerFile {
			result.Cut = true
		} else if hit, ok := show(path, c, weights, &q.Cutter); ok {
			result.Hits = append(result.Hits, hit)
		}
	}
	result.Cut = result.Cut || q.Cutter.Spent()
	return result, nil
}

// rank returns each file's best passages, best first, and the terms' weights.
func (ix *Index) rank(terms []term) ([]candidate, map[term]float64) {
	passages, length := 0, 0
	found := make([][]posting, 0, len(ix.docs)*len(terms))
	frequency := make([]int, len(terms))
	for _, doc := range ix.docs {
		passages, length = passages+len(doc.lengths), length+doc.length
		for i, t := range terms {
			found = append(found, doc.find(t))
			frequency[i] += len(found[len(found)-1])
		}
	}
	weights := make(map[term]float64, len(terms))
	for i, n := range frequency {
		weights[terms[i]] = math.Log(1 + (float64(passages-n)+0.5)/(float64(n)+0.5))
	}
	average := float64(length) / float64(passages)
	var ranked, inFile []candidate
	for d, doc := range ix.docs {
		inFile = inFile[:0]
		for i, postings := range found[d*len(terms):][:len(terms)] {
			if len(postings) > 0 {
				inFile = doc.score(inFile, d, postings, weights[terms[i]], average)
			}
		}
		inFile = slices.DeleteFunc(inFile, func(c candidate) bool { return c.score == 0 })
		slices.SortFunc(inFile, byScore)
		// One more than is shown tells that there are more.
		ranked = append(ranked, inFile[:min(len(inFile), hitsPerFile+1)]...)
	}
	slices.SortFunc(ranked, byScore)
	return ranked, weights
}

// score adds one term's share to scores, which is empty or has every passage.
func (d *document) score(scores []candidate, number int, postings []posting, weight, average float64) []candidate {
	for len(scores) < len(d.lengths) {
		scores = append(scores, candidate{doc: number, passage: len(scores)})
	}
	for _, p := range postings {
		count, length := float64(p.count()), float64(d.lengths[p.passage()])
		scores[p.passage()].score += weight * count * (saturation + 1) /
			(count + saturation*(1-lengthWeight+lengthWeight*length/average))
	}
	return scores
}

func byScore(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), a.doc-b.doc, a.passage-b.passage)
}

// show reads a passage and cuts out the lines around its best one.
func show(path string, c candidate, weights map[term]float64, cutter *excerpt.Cutter) (Hit, bool) {
	content, err := disk.Load(path)
	if err != nil {
		return Hit{}, false
	}
	first := c.passage*passageLines + 1
	_, text := cutLines(content.Data, first-1)
	text, _ = cutLines(text, passageLines)
	last, best, bestScore := first-1, first, 0.0
	for line := range bytes.Lines(text) {
		last++
		terms := appendTerms(nil, line)
		slices.Sort(terms)
		score := 0.0
		for _, t := range slices.Compact(terms) {
			score += weights[t]
		}
		if score > bestScore {
			best, bestScore = last, score
		}
	}
	around := excerpt.Range{First: max(first, best-snippetContext), Last: min(last, best+snippetContext)}
	cutter.Budget -= len(path)
	snippet, err := cutter.Take(bytes.NewReader(content.Data), []excerpt.Range{around}, nil)
	return Hit{path, excerpt.Range{First: first, Last: last}, c.score, snippet}, err == nil && len(snippet) > 0
}
