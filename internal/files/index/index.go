// Package index ranks the passages of a tree's text files by BM25.
//
// Each file keeps its own sorted postings. A query costs a binary search in
// every file, which is small beside asking the kernel whether the file has
// changed; in return a change replaces one slice, and nothing needs merging.
package index

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/walk"
)

const (
	// MaxFileSize is the size above which text is taken for data and left out.
	MaxFileSize = 2 << 20
	// passageLines keeps a file's passages within the 16 bits of a posting.
	passageLines = 40
	// maxPostings bounds the index at 1 GiB.
	maxPostings = 1 << 27
)

// posting packs a term, the number of a passage, and how often the one occurs
// in the other.
type posting uint64

const (
	countBits   = 8
	passageBits = 64 - termBits - countBits
	maxCount    = 1<<countBits - 1
)

func newPosting(t term, passage, count int) posting {
	return posting(t)<<(64-termBits) | posting(passage)<<countBits | posting(min(count, maxCount))
}

func (p posting) term() term   { return term(p >> (64 - termBits)) }
func (p posting) passage() int { return int(p >> countBits & (1<<passageBits - 1)) }
func (p posting) count() int   { return int(p & maxCount) }

// stamp changes whenever a file does: no program can set its change time.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

// settled reports whether another write would get another stamp. File systems
// keep time in ticks, or in whole seconds.
func (s stamp) settled() bool {
	tick := 20 * time.Millisecond
	if s.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(s.changed.Unix())).Abs() > tick
}

type document struct {
	path     string
	stamp    stamp // zero if the file must be read again
	leftOut  bool  // it is text, and too large or there was no room
	postings []posting
	lengths  []uint32 // the terms in each passage
	length   int      // and in all
}

// Index is empty until its first search. It is for one goroutine.
type Index struct {
	byPath map[string]*document
	docs   []*document
}

// refresh brings the index in step with the tree.
func (ix *Index) refresh(root string) error {
	files, err := walk.Tree{Root: root, Top: root}.Files(walk.Glob{})
	if err != nil {
		return err
	}
	var used atomic.Int64
	docs := slices.Collect(walk.Map(files, func() func(string) (*document, bool) {
		b := builder{root: root, used: &used}
		return func(path string) (*document, bool) { return b.current(path, ix.byPath[path]) }
	}))
	if !slices.Equal(docs, ix.docs) {
		ix.docs, ix.byPath = docs, make(map[string]*document, len(docs))
		for _, doc := range docs {
			ix.byPath[doc.path] = doc
		}
	}
	return nil
}

// builder keeps its buffers from one file to the next.
type builder struct {
	root     string
	used     *atomic.Int64 // postings in the whole index
	text     bytes.Buffer
	terms    []term
	postings []posting
}

func (b *builder) current(path string, doc *document) (*document, bool) {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return nil, false
	}
	if now := (stamp{st.Ino, st.Size, st.Ctim}); doc == nil || doc.stamp != now {
		doc = b.read(path, now)
	}
	b.used.Add(int64(len(doc.postings)))
	return doc, true
}

func (b *builder) read(path string, now stamp) *document {
	doc := &document{path: path}
	if b.used.Load() > maxPostings {
		doc.leftOut = true
		return doc
	}
	settled := now.settled()
	f, ok := walk.OpenFile(path)
	if !ok {
		return doc
	}
	defer f.Close()
	b.text.Reset()
	if _, err := b.text.ReadFrom(io.LimitReader(&f, MaxFileSize+1)); err != nil {
		return doc
	}
	if settled {
		doc.stamp = now
	}
	switch text := b.text.Bytes(); {
	case disk.IsBinary(text):
	case len(text) > MaxFileSize:
		doc.leftOut = true
	default:
		b.post(doc, text)
	}
	return doc
}

func (b *builder) post(doc *document, text []byte) {
	b.postings = b.postings[:0]
	// A file's path says what it is about, so it counts for its first passage.
	b.terms = appendTerms(b.terms[:0], []byte(strings.TrimPrefix(doc.path, b.root)))
	for passage := 0; len(text) > 0; passage++ {
		var head []byte
		head, text = cutLines(text, passageLines)
		b.terms = appendTerms(b.terms, head)
		for _, t := range b.terms {
			b.postings = append(b.postings, newPosting(t, passage, 0))
		}
		doc.lengths = append(doc.lengths, uint32(len(b.terms)))
		doc.length += len(b.terms)
		b.terms = b.terms[:0]
	}
	slices.Sort(b.postings)
	merged := b.postings[:0]
	for i, run := 0, 1; i < len(b.postings); i, run = i+1, run+1 {
		if p := b.postings[i]; i+1 == len(b.postings) || b.postings[i+1] != p {
			merged, run = append(merged, newPosting(p.term(), p.passage(), run)), 0
		}
	}
	doc.postings = append(doc.postings, merged...)
}

// cutLines divides text after n lines.
func cutLines(text []byte, n int) (head, rest []byte) {
	rest = text
	for ; n > 0 && len(rest) > 0; n-- {
		_, rest, _ = bytes.Cut(rest, []byte{'\n'})
	}
	return text[:len(text)-len(rest)], rest
}

// find returns the postings of one term.
func (d *document) find(t term) []posting {
	start, _ := slices.BinarySearch(d.postings, newPosting(t, 0, 0))
	end := start
	for end < len(d.postings) && d.postings[end].term() == t {
		end++
	}
	return d.postings[start:end]
}
