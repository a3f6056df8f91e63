package testkit

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestParseRecords(t *testing.T) {
	got, err := ParseRecords("a=1<<2\n\nb<<E=F\nx\n E=F\n\nE=F\na2<<E\nE\nc= 3\r\nbroken\nd=4\n")
	want := map[string]string{"a": "1<<2", "b": "x\n E=F\n", "a2": "", "c": " 3\r"}
	if err == nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q and an error", got, err, want)
	}
}

func TestObeyedCommands(t *testing.T) {
	for stream, want := range map[string][]string{
		"note ##[error]x":                            {"error"},
		"\u2003 ::ADD-MASK::a":                       {"add-mask"},
		"x\r::set-output name=a::b":                  {"set-output"},
		"x ::error::a\n::unknown::b":                 nil,
		"::stop-commands::Tok\n::error::a":           {"stop-commands"},
		"::stop-commands::Tok\nx ##[tok]\n::debug::": {"stop-commands", "debug"},
	} {
		var got []string
		for _, cmd := range ObeyedCommands(stream) {
			got = append(got, cmd.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: obeyed %q, want %q", stream, got, want)
		}
	}
}

func FuzzRunnerModel(f *testing.F) {
	f.Add("a\nb=c")
	f.Add("::error::x\r##[debug]")
	f.Fuzz(func(t *testing.T, text string) {
		delimiter := strings.Repeat("E", len(text)+1)
		if got, err := ParseRecords("k<<" + delimiter + "\n" + text + "\n" + delimiter); err != nil || got["k"] != text {
			t.Errorf("a record of %q gave %q, %v", text, got, err)
		}
		if got := ObeyedCommands("::stop-commands::" + delimiter + "\n" + text); len(got) != 1 {
			t.Errorf("%q was obeyed while commands were stopped: %v", text, got)
		}
	})
}
