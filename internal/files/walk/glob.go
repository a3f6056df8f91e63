package walk

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob selects files, as ripgrep's --glob does: a pattern with no slash is
// about the name at any depth, and "!" in front turns it round. The zero value
// selects all.
type Glob struct {
	pattern string
	negated bool
}

// ParseGlob checks a pattern; an empty one selects all.
func ParseGlob(text string) (Glob, error) {
	pattern, negated := strings.CutPrefix(text, "!")
	if pattern == "" {
		return Glob{}, nil
	}
	if !doublestar.ValidatePattern(pattern) {
		return Glob{}, fmt.Errorf("glob %q is malformed: close each [ and {, as in **/*.{go,md}", text)
	}
	pattern, folder := strings.CutSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	if folder || negated {
		pattern += "/**"
	}
	return Glob{strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), negated}, nil
}

// Selects reports whether the file at path is wanted. People write a glob from
// the folder that is searched and from the workspace, so it is tried from both.
func (g Glob) Selects(t Tree, path string) bool {
	if g.pattern == "" {
		return true
	}
	from := func(dir string) bool {
		rel, ok := strings.CutPrefix(path, withSlash(dir))
		return ok && doublestar.MatchUnvalidated(g.pattern, rel)
	}
	found := from(t.Root) || t.Top != t.Root && from(t.Top) || path == t.Root && from(filepath.Dir(path))
	return found != g.negated
}
