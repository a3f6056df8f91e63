package files

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/org/infraweaver/internal/files/index"
)

// Hits are the passages that suit a query best, best first.
type Hits struct {
	Hits       []Hit `json:"hits"`
	Truncated  bool  `json:"truncated"`
	NotIndexed int   `json:"not_indexed,omitempty"` // text files that are too large to index
}

// A Hit is a passage of a file.
type Hit struct {
	Path      string  `json:"path"`
	StartLine int     `json:"start_line"`
	EndLine   int     `json:"end_line"`
	Score     float64 `json:"score"`
	Snippet   string  `json:"snippet"` // the numbered lines around the passage's best
}

// Search ranks the workspace's text.
func (w *Workspace) Search(ctx context.Context, query string, limit int, allowed Filter) (Hits, error) {
	q := index.Query{Root: w.options.Root, Text: query, Limit: limit, Cutter: w.cutter(matchWidth)}
	raw, err := w.workers.Search(ctx, q, allowed)
	result := Hits{Hits: []Hit{}, Truncated: raw.Cut, NotIndexed: raw.LeftOut}
	for _, hit := range raw.Hits {
		result.Hits = append(result.Hits, Hit{
			Path: w.shown(hit.Path), StartLine: hit.Lines.First, EndLine: hit.Lines.Last,
			Score: math.Round(hit.Score*100) / 100, Snippet: numbered(hit.Snippet.Lines(w.options.Redactor)),
		})
	}
	return result, err
}

func (h Hits) String() string {
	var text strings.Builder
	for _, hit := range h.Hits {
		fmt.Fprintf(&text, "%s, lines %d-%d\n%s\n", quoted(hit.Path), hit.StartLine, hit.EndLine, hit.Snippet)
	}
	switch {
	case h.Truncated:
		text.WriteString("[Cut: more passages match, less well.]\n")
	case len(h.Hits) == 0:
		text.WriteString("No matches.\n")
	}
	if h.NotIndexed > 0 {
		fmt.Fprintf(&text, "[Too large to index: %s. grep searches them.]", plural(h.NotIndexed, "text file", "text files"))
	}
	return strings.TrimRight(text.String(), "\n")
}
