package index

import (
	"slices"
	"strings"
	"testing"
)

func TestTerms(t *testing.T) {
	for text, words := range map[string]string{
		"parseHTTPHeader":   "parse http header parsehttpheader",
		"parse_http_header": "parse http header parsehttpheader",
		"MAX_SIZE":          "max size maxsize",
		"userIDs":           "user ids userids",
		"sha256Sum":         "sha 256 sum sha256sum",
		"__init__":          "init",
		"a.b-cd, Élan":      "cd élan",
		"設定file":            "設 定 file",
	} {
		var want []term
		for name := range strings.FieldsSeq(words) {
			var w word
			for _, r := range name {
				w.add(r)
			}
			want = append(want, w.term())
		}
		got := appendTerms(nil, []byte(text))
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%q gives %d terms, which are not %q", text, len(got), words)
		}
	}
}

func FuzzTerms(f *testing.F) {
	f.Add("parseHTTPHeader_2", "設定\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		apart := len(appendTerms(nil, []byte(a))) + len(appendTerms(nil, []byte(b)))
		if together := len(appendTerms(nil, []byte(a+" "+b))); together != apart {
			t.Errorf("%d terms together, %d apart", together, apart)
		}
	})
}
