package review

import (
	"testing"

	"github.com/google/go-github/v93/github"
)

const patch = "@@ -10,4 +10,5 @@ func a()\n x\n+@@ -90 +90 @@\n@@ -30 +31 @@\n-a\n+b\n@@ -50,2 +51,0 @@\n-c\n-d"

func TestMiss(t *testing.T) {
	files := []*github.CommitFile{{Filename: new("a.go"), Patch: new(patch)}, {Filename: new("a.png")}}
	for c, lands := range map[Comment]bool{
		{Path: "./a.go", Line: 10}:              true,
		{Path: "a.go", Line: 14, StartLine: 14}: true,
		{Path: "a.go", Line: 14, StartLine: 10}: true,
		{Path: "a.go", Line: 31}:                true,
		{Path: "a.go", Line: 51, Side: "left"}:  true,
		{Path: "a.go", Line: 51}:                false,
		{Path: "a.go", Line: 14, Side: left}:    false,
		{Path: "a.go", Line: 31, StartLine: 14}: false,
		{Path: "a.go", Line: 11, StartLine: 12}: false,
		{Path: "a.go", Line: 90}:                false,
		{Path: "a.go"}:                          false,
		{Path: "a.png", Line: 1}:                false,
		{Path: "b.go", Line: 1}:                 false,
	} {
		if why := miss(files, c.normal()); (why == "") != lands {
			t.Errorf("%+v: %q", c, why)
		}
	}
}

func TestAlike(t *testing.T) {
	const said = "This pointer can be nil when the list is empty."
	for text, want := range map[string]bool{
		"this pointer can be *nil* if the list is empty": true,
		"This loop is quadratic when the list is long.":  false,
		"👍": false,
	} {
		if alike(said, text) != want {
			t.Errorf("alike(%q) is not %t", text, want)
		}
	}
}

func FuzzHunks(f *testing.F) {
	f.Add(patch)
	f.Fuzz(func(t *testing.T, patch string) {
		for _, h := range append(hunks(patch, left), hunks(patch, right)...) {
			if h.first < 1 {
				t.Errorf("%q has the hunk %v", patch, h)
			}
		}
	})
}
