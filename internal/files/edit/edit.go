// Package edit replaces text in a file's bytes, and touches nothing else.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// maxListed is how many places a message names.
const maxListed = 20

// Edit is one replacement.
type Edit struct {
	Old, New string
	All      bool
}

// Matches says where a text was found.
type Matches struct {
	Count int
	Lines []int // of the first few
}

// String lists the places, as in "lines 3, 9".
func (m Matches) String() string {
	numbers := make([]string, len(m.Lines))
	for i, n := range m.Lines {
		numbers[i] = strconv.Itoa(n)
	}
	switch list := strings.Join(numbers, ", "); {
	case m.Count == 1:
		return "line " + list
	case m.Count > len(m.Lines):
		return fmt.Sprintf("lines %s and %d more", list, m.Count-len(m.Lines))
	default:
		return "lines " + list
	}
}

// ErrNoMatch means that the old text is not in the file.
var ErrNoMatch = errors.New("found 0 matches of old_string")

// Apply returns the edited content, which may have up to maxSize bytes.
func (e Edit) Apply(content []byte, maxSize int) ([]byte, Matches, error) {
	switch e.Old {
	case "":
		return nil, Matches{}, errors.New("old_string is empty; use write_file to create or replace a whole file")
	case e.New:
		return nil, Matches{}, errors.New("old_string and new_string are the same, so nothing would change")
	}
	e = e.withLineEndsOf(content)
	// One match must be the only way to read the edit, so overlapping ones count.
	step := 1
	if e.All {
		step = len(e.Old)
	}
	found := find(content, []byte(e.Old), step)
	switch {
	case found.Count == 0:
		return nil, found, fmt.Errorf("%w%s", ErrNoMatch, nearMiss(content, e.Old))
	case found.Count > 1 && !e.All:
		return nil, found, fmt.Errorf("found %d matches of old_string, at %s; "+
			"add surrounding text to single one out, or set replace_all", found.Count, found)
	case len(content)+found.Count*(len(e.New)-len(e.Old)) > maxSize:
		return nil, found, fmt.Errorf("the edit would make the file larger than %d MiB; use run_shell", maxSize>>20)
	}
	return bytes.ReplaceAll(content, []byte(e.Old), []byte(e.New)), found, nil
}

// withLineEndsOf lets line feeds stand for CRLF where the file has that, since
// read_file shows no carriage returns. Who writes one in Old means every byte.
func (e Edit) withLineEndsOf(content []byte) Edit {
	if strings.Contains(e.Old, "\r") {
		return e
	}
	crlf := Edit{ToCRLF(e.Old), ToCRLF(e.New), e.All}
	if UsesCRLF(content) || !bytes.Contains(content, []byte(e.Old)) && bytes.Contains(content, []byte(crlf.Old)) {
		return crlf
	}
	return e
}

// UsesCRLF reports whether content has line ends, and all of them are CRLF.
func UsesCRLF(content []byte) bool {
	n := bytes.Count(content, []byte("\r\n"))
	return n > 0 && n == bytes.Count(content, []byte("\n"))
}

// ToCRLF makes every line end of text a CRLF.
func ToCRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func find(content, text []byte, step int) Matches {
	var m Matches
	line, counted := 1, 0
	for from := 0; ; from += step {
		i := bytes.Index(content[from:], text)
		if i < 0 {
			return m
		}
		from += i
		if m.Count++; m.Count > maxListed {
			step = len(text) // counting every overlap would take quadratic time
			continue
		}
		line += bytes.Count(content[counted:from], []byte{'\n'})
		m.Lines, counted = append(m.Lines, line), from
	}
}

// nearMiss helps with the usual cause of no match: wrong indentation.
func nearMiss(content []byte, old string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(old), "\n")
	if first = strings.TrimSpace(first); first != "" {
		if near := find(content, []byte(first), len(first)); near.Count > 0 {
			return fmt.Sprintf("; its first line is at %s, so compare the white space and the lines that follow", near)
		}
	}
	return "; it must be the file's exact text, without line numbers"
}
