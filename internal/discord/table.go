package discord

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/org/infraweaver/internal/markdown"
)

const (
	columnGap = "  "
	// maxAligned is the width above which rows are not padded: they wrap many
	// times on any screen, and one long cell would lengthen every row.
	maxAligned = 600
)

type alignment uint8

const (
	left alignment = iota
	centre
	right
)

// A table is a Markdown table with its cells as plain text. Its first row is the header.
type table struct {
	align []alignment
	rows  [][]string
}

// parseTable reads the table that lines start with, and returns how many it takes, or 0.
func parseTable(lines []string, redact func(string) string) (table, int) {
	if len(lines) < 2 || !strings.Contains(lines[0], "|") || !strings.Contains(lines[1], "|") {
		return table{}, 0
	}
	align := parseRule(lines[1])
	if len(align) == 0 || len(align) != len(splitCells(lines[0])) {
		return table{}, 0
	}
	end := 2
	for end < len(lines) && strings.Contains(lines[end], "|") {
		end++
	}
	t := table{align: align}
	for _, line := range slices.Concat(lines[:1], lines[2:end]) {
		cells := splitCells(line)
		for i, cell := range cells {
			cells[i] = redact(plainText(cell)) // dropping the markup can put a secret together
		}
		t.rows = append(t.rows, cells)
		for len(t.align) < len(cells) {
			t.align = append(t.align, left) // GitHub would drop the extra cells
		}
	}
	return t, end
}

// parseRule reads the row of dashes under a header, or returns nil.
func parseRule(line string) []alignment {
	var align []alignment
	for _, cell := range splitCells(line) {
		dashes, fromLeft := strings.CutPrefix(cell, ":")
		dashes, fromRight := strings.CutSuffix(dashes, ":")
		switch {
		case dashes == "" || strings.Trim(dashes, "-") != "":
			return nil
		case fromLeft && fromRight:
			align = append(align, centre)
		case fromRight:
			align = append(align, right)
		default:
			align = append(align, left)
		}
	}
	return align
}

// splitCells divides a row at its pipes. As on GitHub, only a backslash
// protects one, also within code.
func splitCells(line string) []string {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	var cells []string
	start := 0
	for i := range len(line) {
		if line[i] == '|' && (i == 0 || line[i-1] != '\\') {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	if start < len(line) {
		cells = append(cells, line[start:])
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, `\|`, "|"))
	}
	return cells
}

// plainText drops the markup that would show as such in monospaced text.
func plainText(cell string) string {
	spans := markdown.Spans(cell)
	dropPairs(spans, "**")
	dropPairs(spans, "~~")
	var text strings.Builder
	for _, span := range spans {
		if span.Code {
			text.WriteString(strings.TrimSpace(strings.Trim(span.Text, "`")))
			continue
		}
		for _, lineBreak := range []string{"<br>", "<br/>", "<br />"} {
			span.Text = strings.ReplaceAll(span.Text, lineBreak, " ")
		}
		text.WriteString(unescape(span.Text))
	}
	return strings.ReplaceAll(text.String(), "\t", " ")
}

// dropPairs removes an emphasis mark from the prose, unless one has no partner.
func dropPairs(spans []markdown.Span, mark string) {
	count := 0
	for _, span := range spans {
		if !span.Code {
			count += strings.Count(span.Text, mark)
		}
		if !span.Code && strings.Contains(span.Text, mark+mark[:1]) {
			return // "***" is also what a redacted value looks like
		}
	}
	for i, span := range spans {
		if !span.Code && count%2 == 0 {
			spans[i].Text = strings.ReplaceAll(span.Text, mark, "")
		}
	}
}

func unescape(text string) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte("\\`*_{}[]()<>#+-.!~", text[i+1]) >= 0 {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// lines renders each row as inline code, the header in bold.
func (t table) lines() []string {
	widths := t.widths()
	var lines []string
	for i, row := range t.rows {
		cells := slices.Clone(row)
		for column, width := range widths {
			if column == len(cells) {
				cells = append(cells, "")
			}
			cells[column] = pad(cells[column], width, t.align[column])
		}
		// Each piece may double in length as it is made safe.
		for _, piece := range pieces(strings.Join(cells, columnGap), maxMessage/2-10) {
			line := inlineCode(piece)
			if i == 0 {
				line = "**" + line + "**"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// widths returns the columns' widths on a screen, or nil if they are too wide to align.
func (t table) widths() []int {
	widths := make([]int, len(t.align))
	for _, row := range t.rows {
		for column, cell := range row {
			widths[column] = max(widths[column], uniseg.StringWidth(cell))
		}
	}
	total := 0
	for _, width := range widths {
		total += width + len(columnGap)
	}
	if total > maxAligned {
		return nil
	}
	return widths
}

func pad(cell string, width int, align alignment) string {
	spare, before := width-uniseg.StringWidth(cell), 0
	switch align {
	case centre:
		before = spare / 2
	case right:
		before = spare
	}
	return strings.Repeat(" ", before) + cell + strings.Repeat(" ", spare-before)
}

// inlineCode wraps text so that no backtick in it ends the code. Discord knows
// one backtick or two for that; three start a block.
func inlineCode(text string) string {
	if strings.TrimSpace(text) == "" {
		text += zeroWidth // or the backticks would be shown
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	// Discord also drops a space between the delimiter and a backtick.
	return "``" + zeroWidth + strings.ReplaceAll(text, "`", "`"+zeroWidth) + "``"
}
