package grep

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// disagreement compares the scanner with package regexp, run on each line.
func disagreement(expr, text string, ignoreCase bool, bufferSize int) (got, want []int, differ bool) {
	p, err := compile(expr, ignoreCase)
	if err != nil || strings.Contains(text, "\x00") {
		return nil, nil, false
	}
	if ignoreCase {
		expr = "(?i)" + expr
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, nil, false
	}
	for i, line := range slices.Collect(strings.Lines(text)) {
		if re.MatchString(strings.TrimSuffix(line, "\n")) {
			want = append(want, i+1)
		}
	}
	for _, m := range p.newScanner(bufferSize, 1<<20).scan(strings.NewReader(text)) {
		got = append(got, m.Line)
	}
	return got, want, !slices.Equal(got, want)
}

func TestScanAgreesWithRegexp(t *testing.T) {
	atoms := rapid.SampledFrom([]string{"a", "Qz", "k", "é", "日本", ".", `\w`, `\s`, `[^a]`, `\b`, `\B`, "^", "$", "|", "*", "+", "?",
		"(Qz|Xj)", "(?i:xJ)", "{2}", `\pL`, `\n`, `\x{FFFD}`})
	pieces := rapid.SampledFrom([]string{"a", "Qz", "qZ", "Xj", "K", "\u212a", "é", "É", "日本", " ", "\n", "\n", "\xff", "\xe6"})
	for range 30 {
		rapid.Check(t, func(t *rapid.T) {
			expr := strings.Join(rapid.SliceOfN(atoms, 1, 5).Draw(t, "pattern"), "")
			text := strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), "")
			if got, want, differ := disagreement(expr, text, rapid.Bool().Draw(t, "fold"), rapid.IntRange(8, 200).Draw(t, "buffer")); differ {
				t.Fatalf("%q in %q: got lines %v, want %v", expr, text, got, want)
			}
		})
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`func \w+\(`, "x\nfunc main() {\n", false, uint8(0))
	f.Add(`^$|é\b`, "\n\nÉa é", true, uint8(3))
	f.Fuzz(func(t *testing.T, expr, text string, ignoreCase bool, extra uint8) {
		if got, want, differ := disagreement(expr, text, ignoreCase, 8+int(extra)); differ {
			t.Errorf("got lines %v, want %v", got, want)
		}
	})
}

func TestAPatternWithVeryManyStatesStaysBounded(t *testing.T) {
	var text strings.Builder
	for i := range 20_000 {
		for bit := range 16 {
			text.WriteByte("ab"[i*7919>>bit&1])
		}
	}
	p, err := compile(`a[ab]{14}[cd]`, false)
	if err != nil {
		t.Fatal(err)
	}
	s := p.newScanner(bufferSize, 10)
	found := s.scan(strings.NewReader(text.String() + "\nabbbbbbbbbbbbbbc\n"))
	if len(found) != 1 || found[0].Line != 2 || len(s.dfa.sets) > maxStates+1 {
		t.Errorf("found %v with %d states", found, len(s.dfa.sets))
	}
}
