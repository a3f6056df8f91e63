package walk

import (
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// rule is one line of an ignore file.
type rule struct {
	glob     string
	keep     bool // it began with "!"
	dirOnly  bool
	anchored bool // matched against the path below the file's folder, not the name
	// Most rules are a name or "*.ext", which need no glob matcher.
	literal, suffix bool
}

// ignores is the chain of ignore files that hold in a folder, nearest first.
type ignores struct {
	dir    string // with a final slash
	rules  []rule
	parent *ignores
}

func (ig *ignores) with(dir string, file []byte) *ignores {
	if rules := parseIgnore(string(file)); len(rules) > 0 {
		return &ignores{dir: dir, rules: rules, parent: ig}
	}
	return ig
}

func (ig *ignores) ignored(path, name string, isDir bool) bool {
	for ; ig != nil; ig = ig.parent {
		for _, r := range slices.Backward(ig.rules) {
			if (isDir || !r.dirOnly) && r.matches(path[len(ig.dir):], name) {
				return !r.keep
			}
		}
	}
	return false
}

func (r rule) matches(path, name string) bool {
	if !r.anchored {
		path = name
	}
	switch {
	case r.literal:
		return path == r.glob
	case r.suffix:
		return strings.HasSuffix(path, r.glob[1:])
	}
	return doublestar.MatchUnvalidated(r.glob, path)
}

// parseIgnore reads the format of gitignore(5). Like git, it passes over a
// pattern that is malformed.
func parseIgnore(text string) []rule {
	var rules []rule
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if strings.HasPrefix(line, "#") {
			continue
		}
		var r rule
		line, r.keep = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // to git that is what lies inside, and not the folder too
		}
		r.glob = gitToGlob().Replace(strings.TrimPrefix(line, "/"))
		if r.glob == "" || !doublestar.ValidatePattern(r.glob) {
			continue
		}
		plain := !strings.ContainsAny(r.glob[1:], `*?[\`)
		r.literal = plain && !strings.ContainsAny(r.glob[:1], `*?[\`)
		r.suffix = plain && r.glob[0] == '*' && !r.anchored
		rules = append(rules, r)
	}
	return rules
}

// trimSpaces drops final spaces, but for one that a backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if slashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); slashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// gitToGlob bridges the two dialects: git has named classes and no braces.
var gitToGlob = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z",
		"[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t")
})
