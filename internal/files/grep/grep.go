// Package grep searches a tree's text files for the lines that match a regular
// expression.
package grep

import (
	"slices"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/excerpt"
	"github.com/org/infraweaver/internal/files/walk"
)

// Query is one search.
type Query struct {
	Tree       walk.Tree
	Pattern    string // RE2, matched against each line
	IgnoreCase bool
	Glob       string
	Context    int // lines to show on each side of a match
	Limit      int // matching lines
	Cutter     excerpt.Cutter
}

// Result is the first matches, in the order of their paths.
type Result struct {
	Files []File
	Cut   bool // there are more
}

// File is the matches in one file.
type File struct {
	Path    string
	Matches []int // line numbers
	Excerpt excerpt.Excerpt
}

type hits struct {
	path    string
	matches []Match
}

// Search runs a query over the files that may be read.
func Search(q Query, mayRead func(path string) bool) (Result, error) {
	p, err := compile(q.Pattern, q.IgnoreCase)
	if err != nil {
		return Result{}, err
	}
	glob, err := walk.ParseGlob(q.Glob)
	if err != nil {
		return Result{}, err
	}
	files, err := q.Tree.Files(glob)
	if err != nil {
		return Result{}, err
	}
	var result Result
	left := q.Limit
	for h := range walk.Map(files, func() func(string) (hits, bool) { return p.newScanner(bufferSize, q.Limit+1).file }) {
		if !mayRead(h.path) {
			continue
		}
		shown := h.matches[:min(left, len(h.matches))]
		if file := q.show(h.path, shown); len(file.Matches) > 0 {
			result.Files = append(result.Files, file)
			left -= len(file.Matches)
		}
		if result.Cut = len(shown) < len(h.matches) || q.Cutter.Spent(); result.Cut {
			break
		}
	}
	return result, nil
}

func (s *scanner) file(path string) (hits, bool) {
	f, ok := walk.OpenFile(path)
	if !ok {
		return hits{}, false
	}
	defer f.Close()
	matches := s.scan(&f)
	return hits{path, matches}, len(matches) > 0
}

// show cuts out the matches. A file that went away since the scan has none.
func (q *Query) show(path string, matches []Match) File {
	f, _, err := disk.Open(path, disk.File)
	if err != nil {
		return File{}
	}
	defer f.Close()
	file := File{Path: path}
	var ranges []excerpt.Range
	focus := map[int]int64{}
	for _, m := range matches {
		ranges = append(ranges, excerpt.Range{First: m.Line - q.Context, Last: m.Line + q.Context})
		focus[m.Line] = m.Column
		file.Matches = append(file.Matches, m.Line)
	}
	q.Cutter.Budget -= len(path)
	if file.Excerpt, err = q.Cutter.Take(f, ranges, focus); err != nil {
		return File{}
	}
	file.Matches = slices.DeleteFunc(file.Matches, func(line int) bool { return line > file.Excerpt.Last() })
	return file
}
