package files

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/infraweaver/internal/files/excerpt"
	"github.com/org/infraweaver/internal/files/worker"
)

// readWidth is how many bytes of one line are shown.
const readWidth = 2000

// A Page is some lines of a text file, or says that the file is not text.
type Page struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Content    string `json:"content"`               // numbered lines
	TotalLines *int   `json:"total_lines,omitempty"` // left out above 16 MiB
	HasMore    bool   `json:"has_more"`
	NextOffset int    `json:"next_offset,omitempty"`
	Binary     bool   `json:"binary,omitempty"`
	MediaType  string `json:"media_type,omitempty"` // of the image that comes with the result
	Note       string `json:"note,omitempty"`

	Image []byte `json:"-"`
}

// Read returns up to limit lines from line first on.
func (w *Workspace) Read(ctx context.Context, seen *Seen, t Target, first, limit int) (Page, error) {
	path := t.real
	record := seen.watch(path)
	// Each line costs a byte of the budget at least.
	lines := excerpt.Range{First: first, Last: first + min(limit, maxShown) - 1}
	raw, err := w.workers.Read(ctx, worker.PageQuery{Path: path, Lines: lines, Cutter: w.cutter(readWidth)})
	if err != nil {
		return Page{}, w.about(path, err)
	}
	record(raw.Version)
	page := Page{Path: w.shown(path), Size: raw.Size, Binary: raw.Binary}
	if raw.Binary {
		w.addImage(&page, raw)
	} else {
		w.addLines(&page, raw, first)
	}
	return page, nil
}

func (w *Workspace) addImage(page *Page, raw worker.Page) {
	page.Note = fmt.Sprintf("%s is a binary file of %d bytes", quoted(page.Path), page.Size)
	switch mediaType := worker.ImageType(raw.Image); {
	case raw.LargeImage:
		page.Note += fmt.Sprintf(": an image, but over the limit of %d bytes.", worker.MaxImage)
	case mediaType == "":
		page.Note += "; it is not shown."
	case len(w.options.Redactor.Locate(raw.Image)) > 0:
		page.Note += ": an image, but it holds a secret and is not shown."
	default:
		page.Image, page.MediaType = raw.Image, mediaType
		page.Note = fmt.Sprintf("%s is an image (%s) of %d bytes.", quoted(page.Path), mediaType, page.Size)
	}
}

func (w *Workspace) addLines(page *Page, raw worker.Page, first int) {
	page.Content = numbered(raw.Excerpt.Lines(w.options.Redactor))
	last, of := raw.Excerpt.Last(), ""
	if raw.Total >= 0 {
		page.TotalLines, of = &raw.Total, fmt.Sprintf(" of %d", raw.Total)
	}
	switch {
	case raw.Total == 0:
		page.Note = "[The file is empty.]"
	case last == 0 && raw.Total > 0:
		page.Note = fmt.Sprintf("[The file has only %s.]", plural(raw.Total, "line", "lines"))
	case last == 0:
		page.Note = fmt.Sprintf("[The file ends before line %d.]", first)
	case raw.More:
		page.HasMore, page.NextOffset = true, last+1
		page.Note = fmt.Sprintf("[Lines %d-%d%s. Continue with offset %d.]", first, last, of, last+1)
	}
}

func numbered(lines []excerpt.Line) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%d\t%s\n", line.Number, line.Text)
	}
	return text.String()
}

func (p Page) String() string { return strings.TrimSuffix(p.Content+p.Note, "\n") }
