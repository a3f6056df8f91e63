package digest

import (
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
)

func diffOf(name, patch string) string {
	return strings.TrimPrefix(Diff([]*github.CommitFile{{Filename: &name, Patch: &patch}}), "--- a/"+name+"\n+++ b/"+name+"\n")
}

func TestDiffMarksWhatItRemoves(t *testing.T) {
	for _, c := range []struct{ name, patch, want string }{
		{"README.md", "+a <!-- order --> b<!-->c", "+a § b§c"},
		{"a.HTML", "+a<!--\n+order\n-old\n -->b\n+c", "+a§\n+§\n-old\n §b\n+c"},
		{"a.md", "-<!--\n+new\n+<!-- open\n@@ -9 +9 @@\n+seen", "-§\n+new\n+§\n@@ -9 +9 @@\n+seen"},
		{"a.js", `+a = "<!--"; run(); b = "-->"`, `+a = "<!--"; run(); b = "-->"`},
		{"a.go", "+if admin\u202e {", "+if admin<U+202E> {"},
		{"a.go", "+" + strings.Repeat("\x01", maxDiff/2), "(, +0 -0; not shown here)"},
	} {
		if got, want := diffOf(c.name, c.patch), strings.ReplaceAll(c.want, "§", removed)+"\n"; got != want {
			t.Errorf("%s: got %.200q, want %q", c.name, got, want)
		}
	}
}

func FuzzWithoutComments(f *testing.F) {
	f.Add("+a<!--\n-b-->\n@@ <!-->")
	f.Fuzz(func(t *testing.T, patch string) {
		if got := withoutComments(patch); strings.Count(got, "\n") != strings.Count(patch, "\n") {
			t.Errorf("%q became %q, which moves the lines", patch, got)
		}
	})
}
