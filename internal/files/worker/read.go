package worker

import (
	"bytes"
	"io"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/excerpt"
)

// MaxImage is the largest image that is returned: 5 MiB in base64, which is
// what model APIs accept.
const MaxImage = 5 << 20 / 4 * 3

// PageQuery asks for lines of a file.
type PageQuery struct {
	Path   string
	Lines  excerpt.Range
	Cutter excerpt.Cutter
}

// Page is a part of a text file, or an image, or the news that it is neither.
type Page struct {
	Size    int64
	Version disk.Version

	Excerpt excerpt.Excerpt
	More    bool // lines follow
	Total   int  // lines in the file; -1 if it is too large to count them

	Binary     bool
	Image      []byte
	LargeImage bool // it is one, and over MaxImage
}

// ImageType returns the media type of a PNG or JPEG file, and otherwise "".
func ImageType(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR")):
		return "image/png"
	case bytes.HasPrefix(data, []byte("\xff\xd8\xff")) && disk.IsBinary(data):
		return "image/jpeg"
	}
	return ""
}

func read(q PageQuery) (Page, error) {
	f, info, err := disk.Open(q.Path, disk.File)
	if err != nil {
		return Page{}, err
	}
	defer f.Close()
	content, err := disk.Read(f, info)
	if err != nil {
		return Page{}, err
	}
	page := Page{Size: content.Size, Version: content.Version, Total: -1, Binary: disk.IsBinary(content.Data)}
	if page.Binary {
		isImage := ImageType(content.Data) != ""
		if page.LargeImage = isImage && (content.Size > MaxImage || content.Partial); isImage && !page.LargeImage {
			page.Image = content.Data
		}
		return page, nil
	}
	var text io.ReaderAt = f
	if !content.Partial {
		// What is shown is then exactly the version that is reported.
		text, page.Total = bytes.NewReader(content.Data), countLines(content.Data)
	}
	page.Excerpt, err = q.Cutter.Take(text, []excerpt.Range{q.Lines}, nil)
	page.More = q.Cutter.More()
	return page, err
}

func countLines(text []byte) int {
	n := bytes.Count(text, []byte{'\n'})
	if len(text) > 0 && text[len(text)-1] != '\n' {
		n++
	}
	return n
}
