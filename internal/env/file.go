package env

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/joho/godotenv"
)

const (
	// MaxFileSize is the size of the largest env file that ParseFile takes.
	MaxFileSize = 256 << 10
	// maxVariable is the kernel's limit on one NAME=value string, with its final NUL.
	maxVariable = 128 << 10
)

// ParseFile reads a dotenv file. Each value comes out as it was typed, or the
// file is refused. Errors give name and a line number, and never quote the file.
//
// godotenv is given one quoted value at a time. Given a whole file, it drops
// what looks like an unknown variable and quotes secrets in its errors.
func ParseFile(name string, data []byte) (*Set, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("env-file %s: larger than the limit of %d KiB; keep large values in files of their own", name, MaxFileSize>>10)
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("env-file %s: holds NUL bytes, as UTF-16 does; save it as UTF-8", name)
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	set := &Set{}
	for rest := strings.TrimLeftFunc(text, unicode.IsSpace); rest != ""; rest = strings.TrimLeftFunc(rest, unicode.IsSpace) {
		after, err := parseEntry(set, rest)
		if err != nil {
			line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
			return nil, fmt.Errorf("env-file %s, line %d: %w", name, line, err)
		}
		rest = after
	}
	return set, nil
}

// parseEntry takes one comment or assignment off the start of text.
func parseEntry(set *Set, text string) (rest string, err error) {
	line, rest, _ := strings.Cut(text, "\n")
	if line[0] == '#' {
		return rest, nil
	}
	left, right, found := strings.Cut(line, "=")
	key := strings.Fields(left)
	if len(key) == 2 && key[0] == "export" {
		key = key[1:]
	}
	if !found || len(key) != 1 || strings.ContainsFunc(key[0], notInName) {
		return "", errors.New("want NAME=value, with a name of letters, digits, _, - and .; put a value of several lines in quotes")
	}
	var value string
	if start := strings.TrimLeftFunc(right, unicode.IsSpace); start != "" && (start[0] == '"' || start[0] == '\'') {
		value, rest, err = quotedValue(text[len(line)-len(start):])
	} else {
		value, err = bareValue(right)
	}
	if err != nil {
		return "", err
	}
	if len(key[0])+len("=")+len(value) >= maxVariable {
		return "", fmt.Errorf("the variable is over the kernel's limit of %d KiB; keep the value in a file of its own", maxVariable>>10)
	}
	set.Set(key[0], value)
	return rest, nil
}

func notInName(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
}

var errDollar = errors.New("a $ could be text or a variable, and variables are not expanded; put the value in single quotes to keep it as typed")

// startsReference reports whether a shell would expand the start of text.
func startsReference(text string) bool {
	return len(text) > 1 && text[0] == '$' && (strings.ContainsRune("{(_", rune(text[1])) ||
		unicode.IsLetter(rune(text[1])) || unicode.IsDigit(rune(text[1])))
}

func bareValue(text string) (string, error) {
	for i := range len(text) {
		if text[i] == '#' && i > 0 && (text[i-1] == ' ' || text[i-1] == '\t') {
			return strings.TrimSpace(text[:i]), nil
		}
		if startsReference(text[i:]) {
			return "", errDollar
		}
	}
	return strings.TrimSpace(text), nil
}

func quotedValue(text string) (value, rest string, err error) {
	end, err := closingQuote(text)
	if err != nil {
		return "", "", err
	}
	after, rest, _ := strings.Cut(text[end+1:], "\n")
	if after = strings.TrimSpace(after); after != "" && after[0] != '#' {
		return "", "", errors.New("text follows the closing quote; put the whole value in one pair of quotes")
	}
	// The padding keeps godotenv from trimming an escaped quote at either end.
	quote := text[:1]
	parsed, err := godotenv.Unmarshal("V=" + quote + "<" + text[1:end] + ">" + quote)
	padded := parsed["V"]
	if err != nil || len(padded) < len("<>") {
		return "", "", errors.New("the quoted value cannot be read; put it in single quotes")
	}
	return padded[1 : len(padded)-1], rest, nil
}

// closingQuote finds the end of the quoted value that text starts with, and refuses what would not survive.
func closingQuote(text string) (int, error) {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == text[0]:
			return i, nil
		case text[0] == '\'':
		case startsReference(text[i:]), strings.HasPrefix(text[i:], `\\$`):
			return 0, errDollar
		case text[i] == '\\':
			if i++; i < len(text) && !strings.ContainsRune(`nr"\$`, rune(text[i])) {
				return 0, errors.New(`double quotes know only the escapes \n \r \" \\ and \$; put the value in single quotes to keep it as typed`)
			}
		}
	}
	return 0, errors.New("the quote is never closed")
}
