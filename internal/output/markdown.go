package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxSummarySize is how much of the command's summary is forwarded, in bytes.
// Cleaned, it still leaves room for ours under the runner's limit.
const MaxSummarySize = 192 << 10

// joiner is invisible, and is no part of any Markdown syntax.
const joiner = "\u2060"

// CleanMarkdown returns the first limit bytes of untrusted Markdown in a form
// that renders no image, diagram or raw HTML, and leaves no code block open.
// The result can be four times as long.
//
// It does not depend on parsing the text as GitHub would. Fenced code is written
// anew at the left margin, where it is code in any context. Everywhere else the
// marks that start HTML, an image or a fence are split by an invisible character.
func CleanMarkdown(text string, limit int) string {
	text = printable(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
	cut := len(text) > limit
	if cut {
		text = strings.ToValidUTF8(text[:limit], "")
	}
	var out strings.Builder
	for lines := (lineReader{rest: text}); lines.rest != ""; {
		line := lines.next()
		if f, ok := openingFence(line); ok {
			f.rewrite(&out, &lines)
		} else {
			writeProse(&out, line)
		}
	}
	if cut {
		fmt.Fprintf(&out, "\n*The rest was cut: the limit is %d bytes.*\n", limit)
	}
	return out.String()
}

func writeProse(out *strings.Builder, line string) {
	for i := range len(line) {
		out.WriteByte(line[i])
		if startsMarkup(line[i:]) {
			out.WriteString(joiner)
		}
	}
	out.WriteByte('\n')
}

func startsMarkup(text string) bool {
	if len(text) > 1 && text[0] == '<' {
		next := rune(text[1])
		return next <= unicode.MaxASCII && unicode.IsLetter(next) || strings.ContainsRune("/!?", next)
	}
	return strings.HasPrefix(text, "![") || runOfThree(text, '`') || runOfThree(text, '~')
}

// runOfThree reports whether text starts with three of mark.
func runOfThree(text string, mark byte) bool {
	return len(text) >= 3 && text[0] == mark && text[1] == mark && text[2] == mark
}

type fence struct{ indent, marks, language string }

func openingFence(line string) (fence, bool) {
	text := strings.TrimLeft(line, " \t")
	if !runOfThree(text, '`') && !runOfThree(text, '~') {
		return fence{}, false
	}
	info := strings.TrimLeft(text, text[:1])
	f := fence{indent: line[:len(line)-len(text)], marks: text[:len(text)-len(info)]}
	f.language, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(info)), " ")
	// GitHub draws these, and a drawing can load a remote image.
	drawn := []string{"mermaid", "geojson", "topojson", "stl", "math"}
	if slices.Contains(drawn, f.language) || strings.Trim(f.language, "abcdefghijklmnopqrstuvwxyz0123456789+#-") != "" {
		f.language = ""
	}
	return f, !strings.Contains(info, "`")
}

// rewrite copies the block that f opens, inside a fence that no line of it can close.
func (f fence) rewrite(out *strings.Builder, lines *lineReader) {
	var code strings.Builder
	longest := 2
	for lines.rest != "" {
		line := lines.next()
		text := strings.Trim(line, " \t")
		if strings.HasPrefix(text, f.marks) && strings.Trim(text, f.marks[:1]) == "" {
			break
		}
		longest = max(longest, len(text)-len(strings.TrimLeft(text, "`")))
		code.WriteString(strings.TrimPrefix(line, f.indent) + "\n")
	}
	marks := strings.Repeat("`", longest+1)
	out.WriteString(marks + f.language + "\n" + code.String() + marks + "\n")
}

// Code renders an untrusted name as inline code that is safe in a list or a table.
func Code(text string) string {
	if quoted := strconv.Quote(text); text == "" || quoted[1:len(quoted)-1] != text {
		text = quoted
	}
	if !strings.ContainsAny(text, "`|<[") {
		return "`" + text + "`"
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "&#%d;", r)
		}
	}
	return "<code>" + out.String() + "</code>"
}
