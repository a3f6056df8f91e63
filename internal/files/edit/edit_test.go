package edit

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "6", "rapid.checks": "5000"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

func text(t *rapid.T, label string, least, most int, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most).Draw(t, label), "")
}

// model is edit_file as the manual states it, for text with line feeds.
func model(content string, e Edit) (string, bool) {
	places := 0
	for i := range len(content) {
		if strings.HasPrefix(content[i:], e.Old) {
			places++
		}
	}
	if e.Old == e.New || places == 0 || places > 1 && !e.All {
		return "", false
	}
	return strings.Join(strings.Split(content, e.Old), e.New), true
}

// The same edit is made to a file in each encoding, which must survive it.
func TestApplyFollowsTheModel(t *testing.T) {
	check(t, func(t *rapid.T) {
		content := text(t, "content", 0, 30, "a", "b", "ab", "\n", " ", "é", "\xff", "\x00")
		e := Edit{text(t, "old", 1, 3, "a", "b", "\n", "é"), text(t, "new", 0, 3, "a", "c", "\n", "$1"), rapid.Bool().Draw(t, "all")}
		bom := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "bom")
		lineEnd := "\n"
		if strings.Contains(content, "\n") {
			lineEnd = rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		}
		encode := func(s string) string { return bom + strings.ReplaceAll(s, "\n", lineEnd) }

		want, ok := model(content, e)
		got, found, err := e.Apply([]byte(encode(content)), 1<<20)
		if ok != (err == nil) || ok && (string(got) != encode(want) || found.Count != strings.Count(content, e.Old)) {
			t.Fatalf("got %q, %v, %v; want %q, %v", got, found, err, encode(want), ok)
		}
	})
}

func TestMixedLineEndsStayAsTheyAre(t *testing.T) {
	const content = "a\r\nb\r\nc\nd\n"
	for e, want := range map[Edit]string{
		{Old: "a\nb", New: "x\ny"}: "x\r\ny\r\nc\nd\n",
		{Old: "c\nd", New: "x\ny"}: "a\r\nb\r\nx\ny\n",
		{Old: "a\r\n", New: "a\n"}: "a\nb\r\nc\nd\n",
	} {
		if got, _, err := e.Apply([]byte(content), 100); string(got) != want {
			t.Errorf("%+v: got %q, %v; want %q", e, got, err, want)
		}
	}
}

func TestRefusalsSayHowManyAndWhere(t *testing.T) {
	content := []byte("one\n\ttwo\none\naaa\n" + strings.Repeat("z\n", 25))
	for e, want := range map[Edit]string{
		{Old: "one", New: "1"}:                               "found 2 matches of old_string, at lines 1, 3;",
		{Old: "aa", New: "b"}:                                "found 2 matches of old_string, at lines 4, 4;",
		{Old: "z", New: "y"}:                                 "23, 24 and 5 more",
		{Old: "three", New: "3"}:                             "found 0 matches",
		{Old: "  two", New: "2"}:                             "its first line is at line 2",
		{Old: "", New: "x"}:                                  "old_string is empty",
		{Old: "two", New: "two"}:                             "are the same",
		{Old: "z", New: strings.Repeat("y", 1e5), All: true}: "larger than 1 MiB",
	} {
		if _, _, err := e.Apply(content, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("old_string %q: got %v, want %q", e.Old, err, want)
		}
	}
}
