package env

import (
	"slices"
	"strings"
	"testing"
)

func TestParseFileKeepsValuesAsTyped(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeffA=1\r\nexport B=x#y\r\n\r\n# note\r\nC=two words\rmy-key=007": {"A=1", "B=x#y", "C=two words", "my-key=007"},
		" A = 1 # one # two\nB= # none\nC=#fff\nA=2\nexport=3":               {"A=2", "B=", "C=#fff", "export=3"},
		`A='p$7Kq\n\'`:                    {`A=p$7Kq\n\`},
		`A="\"p\$7Kq\"" # c`:              {`A="p$7Kq"`},
		`A="a\nb\\n\\"`:                   {"A=a\nb\\n\\"},
		"A=\"one\r\n # two\"\nB=''":       {"A=one\n # two", "B="},
		"A=5$\nB=\"5$ é\"\nC=c:\\tmp=\"x": {"A=5$", "B=5$ é", `C=c:\tmp="x`},
		"":                                {},
	} {
		set, err := ParseFile(".env", []byte(text))
		if err != nil || !slices.Equal(set.List(), want) {
			t.Errorf("%q: got %q, %v; want %q", text, set.List(), err, want)
		}
	}
}

func TestParseFileRefusesWithoutQuoting(t *testing.T) {
	for text, want := range map[string]string{
		"B=1\n\nA=p$7Kq":                     "line 3: a $",
		"B='\n'\nA=\"${7Kq}\"":               "line 3: a $",
		"A='7Kq\nB=7Kq":                      "line 1: the quote is never closed",
		"A='x'7Kq":                           "line 1: text follows",
		`A="7Kq\t"`:                          "line 1: double quotes",
		"A=1\n7Kq":                           "line 2: want NAME=value",
		"7Kq 7Kq=1":                          "line 1: want NAME=value",
		"=7Kq":                               "line 1: want NAME=value",
		"\xff\xfeA\x00=\x00":                 "UTF-8",
		"A=" + strings.Repeat("7Kq", 50_000): "128 KiB",
		strings.Repeat("A=7Kq\n", MaxFileSize/6+1): "256 KiB",
	} {
		_, err := ParseFile(".env", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "7Kq") {
			t.Errorf("%.30q: got %v, want %q and no value", text, err, want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("export A=\"x\\n\" # c\r\nB='y'\n")
	f.Add(`p$7Kq "\`)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseFile(".env", []byte(text))
		if set, err := ParseFile(".env", []byte(`A="`+escape.Replace(text)+`"`)); err == nil && set.Get("A") != text {
			t.Errorf("%q came out as %q", text, set.Get("A"))
		}
	})
}
