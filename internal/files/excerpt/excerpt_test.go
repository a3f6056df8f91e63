package excerpt

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/org/infraweaver/internal/redact"
)

// The secrets are made of letters that nothing else has, so any that shows is a leak.
func TestNoCutShowsAPartOfASecret(t *testing.T) {
	secrets := []string{"QWQWZZQWZQ", "ZW\nQZ\nWW"}
	r := redact.New(secrets)
	pieces := rapid.SampledFrom(append([]string{"x", "xxxxxxx", "\n"}, secrets...))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 80).Draw(t, "text"), "")
		first := rapid.IntRange(1, 8).Draw(t, "first")
		c := Cutter{Width: rapid.IntRange(1, 30).Draw(t, "width"), Budget: rapid.IntRange(10, 300).Draw(t, "budget"), Margin: r.Longest()}
		focus := map[int]int64{first: rapid.Int64Range(0, 60).Draw(t, "focus")}
		e, err := c.Take(strings.NewReader(text), []Range{{first, first + rapid.IntRange(0, 5).Draw(t, "more")}}, focus)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range e.Lines(r) {
			if strings.ContainsAny(line.Text, "QWZ") || line.Number != first+i {
				t.Fatalf("line %d of the excerpt is %+v", i, line)
			}
		}
	})
}

func TestSpansOutOfBoundsAreDropped(t *testing.T) {
	e := Excerpt{{Data: []byte("abcdef"), Spans: []Span{
		{Number: 1, From: -1, To: 2}, {Number: 2, From: 2, To: 4}, {Number: 3, From: 0, To: 6}, {Number: 4, From: 5, To: 99},
	}}}
	if got := e.Lines(redact.New(nil)); len(got) != 1 || got[0] != (Line{2, "cd"}) {
		t.Errorf("got %+v", got)
	}
}
