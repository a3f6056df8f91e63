// Package markdown tells code from prose in text that people and models write.
//
// It is not a CommonMark parser and does not try to agree with one on odd input. Callers that
// need GitHub to see the same code write the blocks back in a form that has only one reading.
package markdown

import "strings"

// Block is a fenced code block, or the prose between two of them.
type Block struct {
	Code   bool
	Lines  []string // for code: without the fences and the fence's indentation
	Info   string   // what follows the opening fence
	Indent int      // columns before the opening fence
}

// Blocks splits text at its code fences, however deep they are indented. A fence that is never
// closed runs to the end. Any line ending is accepted.
func Blocks(text string) []Block {
	var blocks []Block
	var open string
	for line := range strings.SplitSeq(UnixLines(text), "\n") {
		fence, info, indent := fenceOf(line)
		last := len(blocks) - 1
		switch {
		case open != "" && strings.HasPrefix(fence, open) && info == "" && indent < blocks[last].Indent+4:
			open = ""
		case open != "":
			blocks[last].Lines = append(blocks[last].Lines, outdent(line, blocks[last].Indent))
		case fence != "":
			open = fence
			blocks = append(blocks, Block{Code: true, Info: info, Indent: indent})
		case last < 0 || blocks[last].Code:
			blocks = append(blocks, Block{Lines: []string{line}})
		default:
			blocks[last].Lines = append(blocks[last].Lines, line)
		}
	}
	return blocks
}

// UnixLines turns CRLF and a lone CR into LF.
func UnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Fence returns a fence that nothing in code can close.
func Fence(code string) string {
	longest, run := 2, 0
	for i := range len(code) {
		if run++; code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

func fenceOf(line string) (fence, info string, indent int) {
	rest := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return "", "", 0
	}
	info = strings.TrimLeft(rest, rest[:1])
	if rest[0] == '`' && strings.Contains(info, "`") {
		return "", "", 0
	}
	margin := line[:len(line)-len(rest)]
	return rest[:len(rest)-len(info)], strings.TrimSpace(info), len(margin) + 3*strings.Count(margin, "\t")
}

func outdent(line string, columns int) string {
	for columns > 0 && line != "" {
		switch {
		case line[0] == ' ':
			columns--
		case line[0] == '\t' && columns >= 4:
			columns -= 4
		default:
			return line
		}
		line = line[1:]
	}
	return line
}

// IsTableRule reports whether line could be the row of dashes under a table's header.
func IsTableRule(line string) bool {
	return strings.Contains(line, "-") && strings.Trim(line, "|-:> \t") == ""
}
