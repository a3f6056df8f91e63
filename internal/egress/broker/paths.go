package broker

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// A Rule allows one method, or * for any, on the paths that a glob matches.
type Rule struct{ Method, Glob string }

// ParseRule reads `METHOD /glob`.
func ParseRule(item string) (Rule, error) {
	fields := strings.Fields(item)
	if len(fields) == 2 {
		r := Rule{strings.ToUpper(fields[0]), fields[1]}
		isMethod := r.Method == "*" || strings.Trim(r.Method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
		if isMethod && r.Glob[0] == '/' && doublestar.ValidatePattern(r.Glob) {
			return r, nil
		}
	}
	return Rule{}, fmt.Errorf("got %.200q, want a method and a path, such as `POST /v1/items` or `GET /v1/**`", item)
}

// A requestPath has no empty, . or .. segment. It may end in a slash.
type requestPath struct {
	escaped string // what is sent
	decoded string
	// readings are all that a server may take it to mean. A rule must match each.
	readings []string
}

var errAmbiguous = errors.New("the path could be read in more than one way")

func normalise(escaped string) (requestPath, error) {
	var raw, decoded []string
	isFolder := false
	for segment := range strings.SplitSeq(escaped, "/") {
		plain, err := url.PathUnescape(segment)
		isFolder = plain == "" || plain == "." || plain == ".."
		switch {
		case err != nil, !isFolder && isAmbiguous(plain):
			return requestPath{}, errAmbiguous
		case plain == ".." && len(raw) == 0:
			return requestPath{}, errors.New("the path leads out of the upstream's URL")
		case plain == "..":
			raw, decoded = raw[:len(raw)-1], decoded[:len(decoded)-1]
		case !isFolder:
			raw, decoded = append(raw, segment), append(decoded, plain)
		}
	}
	join := func(segments []string, read func(string) string) string {
		var path strings.Builder
		for _, segment := range segments {
			path.WriteString("/" + read(segment))
		}
		if isFolder {
			path.WriteByte('/')
		}
		return path.String()
	}
	asIs := func(segment string) string { return segment }
	p := requestPath{escaped: join(raw, asIs), decoded: join(decoded, asIs)}
	p.readings = []string{
		p.decoded,
		join(decoded, func(segment string) string { return strings.ReplaceAll(segment, "/", "%2F") }),
		join(decoded, func(segment string) string { return before(segment, ";") }),
		before(p.decoded, "?#"),
	}
	return p, nil
}

// isAmbiguous reports whether some server would find a step upwards in a decoded
// segment: by decoding again, by splitting it, or by dropping parameters or spaces.
func isAmbiguous(segment string) bool {
	lower := strings.ToLower(segment)
	twice := slices.ContainsFunc([]string{"%2e", "%2f", "%5c", "%25", "%3b"}, func(code string) bool { return strings.Contains(lower, code) })
	if twice || strings.Contains(segment, `\`) || strings.ContainsFunc(segment, unicode.IsControl) {
		return true
	}
	return slices.ContainsFunc(strings.Split(segment, "/"), func(piece string) bool {
		return strings.Trim(before(piece, ";?#"), ". ") == ""
	})
}

func before(text, marks string) string {
	if end := strings.IndexAny(text, marks); end >= 0 {
		return text[:end]
	}
	return text
}

func (r Rule) allows(method string, p requestPath) bool {
	return (r.Method == "*" || r.Method == method) && !slices.ContainsFunc(p.readings, func(reading string) bool {
		return !doublestar.MatchUnvalidated(r.Glob, reading)
	})
}
