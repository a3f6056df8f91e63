package review

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
)

const left, right = "LEFT", "RIGHT"

// A Comment is a remark on lines of the diff.
type Comment struct {
	Path      string `json:"path" jsonschema:"relative to the repository's root"`
	Line      int    `json:"line" jsonschema:"a line that the diff shows; the last one of a range"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"the first line of a range, in the same hunk"`
	Side      string `json:"side,omitempty" jsonschema:"RIGHT (default) for the new file's lines, LEFT for deleted ones"`
	Body      string `json:"body" jsonschema:"Markdown; a code block of the language suggestion replaces the lines"`
}

func (c Comment) normal() Comment {
	c.Path, c.Side = strings.TrimPrefix(c.Path, "./"), cmp.Or(strings.ToUpper(c.Side), right)
	if c.StartLine == c.Line {
		c.StartLine = 0
	}
	return c
}

type span struct{ first, last int }

// hunks returns the lines that a patch shows of one side.
func hunks(patch, side string) []span {
	var spans []span
	for line := range strings.Lines(patch) {
		if !strings.HasPrefix(line, "@@ -") {
			continue
		}
		fields := strings.Fields(line)
		if len(fields) < 3 {
			continue
		}
		field := fields[2]
		if side == left {
			field = fields[1]
		}
		start, length, _ := strings.Cut(field[1:], ",")
		first, _ := strconv.Atoi(start)
		if count, _ := strconv.Atoi(cmp.Or(length, "1")); first > 0 && count > 0 {
			spans = append(spans, span{first, first + count - 1})
		}
	}
	return spans
}

// miss says why GitHub would refuse the comment, and the whole review with it, or returns "".
func miss(files []*github.CommitFile, c Comment) string {
	for _, f := range files {
		if f.GetFilename() != c.Path {
			continue
		}
		var shown []string
		for _, h := range hunks(f.GetPatch(), c.Side) {
			if first := cmp.Or(c.StartLine, c.Line); h.first <= first && first <= c.Line && c.Line <= h.last {
				return ""
			}
			shown = append(shown, fmt.Sprintf("%d-%d", h.first, h.last))
		}
		if len(shown) == 0 {
			return "the diff shows no lines of this file on that side"
		}
		return "not within one hunk; the diff shows lines " + strings.Join(shown, ", ")
	}
	return "the pull request does not change this file"
}
