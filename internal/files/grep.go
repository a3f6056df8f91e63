package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/files/excerpt"
	"github.com/org/infraweaver/internal/files/grep"
)

// matchWidth is how many bytes of one line grep and search show.
const matchWidth = 300

// A GrepQuery is one search for a regular expression.
type GrepQuery struct {
	Pattern, Glob  string
	IgnoreCase     bool
	Context, Limit int
}

// Matches are the first lines that match, in the order of their paths.
type Matches struct {
	Matches   []Match `json:"matches"`
	Truncated bool    `json:"truncated"`
}

// A Match is one line.
type Match struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Context bool   `json:"context,omitempty"` // the line is only near a match
}

// Grep searches the text files at or below a path.
func (w *Workspace) Grep(ctx context.Context, t Target, q GrepQuery, allowed Filter) (Matches, error) {
	if q.Pattern == "" {
		return Matches{}, errors.New("pattern is empty; use read_file to see a whole file")
	}
	if err := grep.Check(q.Pattern); err != nil {
		return Matches{}, err
	}
	tree, err := w.tree(t, q.Glob)
	if err != nil {
		return Matches{}, err
	}
	raw, err := w.workers.Grep(ctx, grep.Query{
		Tree: tree, Pattern: q.Pattern, IgnoreCase: q.IgnoreCase, Glob: q.Glob,
		Context: q.Context, Limit: q.Limit, Cutter: w.cutter(matchWidth),
	}, allowed)
	if err != nil {
		return Matches{}, w.about(tree.Root, err)
	}
	result := Matches{Matches: []Match{}, Truncated: raw.Cut}
	for _, file := range raw.Files {
		result.add(w.shown(file.Path), file.Excerpt.Lines(w.options.Redactor), file.Matches)
	}
	return result, nil
}

func (m *Matches) add(path string, lines []excerpt.Line, matching []int) {
	for _, line := range lines {
		_, matches := slices.BinarySearch(matching, line.Number)
		m.Matches = append(m.Matches, Match{path, line.Number, line.Text, !matches})
	}
}

// String has ripgrep's form: a file's name, and under it "12:match" and "13-context".
func (m Matches) String() string {
	if len(m.Matches) == 0 && !m.Truncated {
		return "No matches."
	}
	var text strings.Builder
	var previous Match
	for _, match := range m.Matches {
		switch {
		case match.Path != previous.Path:
			fmt.Fprintf(&text, "\n%s\n", quoted(match.Path))
		case match.Line != previous.Line+1 && (match.Context || previous.Context):
			text.WriteString("--\n")
		}
		separator := ":"
		if match.Context {
			separator = "-"
		}
		fmt.Fprintf(&text, "%d%s%s\n", match.Line, separator, match.Text)
		previous = match
	}
	if m.Truncated {
		text.WriteString("\n[Cut: there are more matches. Narrow the pattern, the path or the glob.]")
	}
	return strings.Trim(text.String(), "\n")
}
