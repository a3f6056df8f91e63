package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLocateAgreesWithString(t *testing.T) {
	r := New([]string{"abcabcab", "cabcabca-long"})
	pieces := rapid.SampledFrom([]string{"abc", "ab", "ca-long", " ", "\n", "ghp_" + strings.Repeat("x", 36)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		got, done := "", 0
		for _, place := range r.Locate([]byte(text)) {
			got, done = got+text[done:place.Start]+Mark, place.End
		}
		if got += text[done:]; got != r.String(text) {
			t.Fatalf("the places give %q, String gives %q", got, r.String(text))
		}
	})
}

func TestLongestCountsEncodedForms(t *testing.T) {
	if got := New([]string{"short-one", "twelve-bytes"}).Longest(); got != 24 {
		t.Errorf("Longest() = %d, want the 24 of the longer secret in hex", got)
	}
	if got := New(nil).Longest(); got != 0 {
		t.Errorf("Longest() = %d with no secret", got)
	}
}
