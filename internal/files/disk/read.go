package disk

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// MaxLoad is the size up to which a file is held in memory, and so can be edited.
const MaxLoad = 16 << 20

// sniffSize is how much of a file decides whether it is text.
const sniffSize = 64 << 10

// IsBinary reports whether a file that starts with head is not text.
func IsBinary(head []byte) bool {
	return bytes.IndexByte(head[:min(len(head), sniffSize)], 0) >= 0
}

// Kind is what a directory entry is, in the words that results use.
type Kind string

// The kinds of entry.
const (
	File    Kind = "file"
	Folder  Kind = "directory"
	Symlink Kind = "symlink"
	FIFO    Kind = "fifo"
	Socket  Kind = "socket"
	Device  Kind = "device"
)

// KindOf returns the kind that a mode stands for.
func KindOf(mode fs.FileMode) Kind {
	switch mode.Type() {
	case 0:
		return File
	case fs.ModeDir:
		return Folder
	case fs.ModeSymlink:
		return Symlink
	case fs.ModeNamedPipe:
		return FIFO
	case fs.ModeSocket:
		return Socket
	}
	return Device
}

// Version tells one content of a file from another. The zero value stands for
// a file that does not exist.
type Version string

// Content is a file as it was at one moment.
type Content struct {
	Data    []byte // all of it, or only its start if Partial
	Partial bool   // the file is larger than MaxLoad
	Size    int64
	Version Version
}

// Read takes the content of a file that Open returned.
func Read(f *os.File, info fs.FileInfo) (Content, error) {
	limit := int64(MaxLoad + 1)
	if info.Size() > MaxLoad {
		limit = sniffSize
	}
	// The size is only a hint: files grow, and those under /proc claim none.
	buf := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, limit)); err != nil {
		return Content{}, err
	}
	data := buf.Bytes()
	if int64(len(data)) < limit {
		return Content{Data: data, Size: int64(len(data)), Version: versionOf(data)}, nil
	}
	st := info.Sys().(*syscall.Stat_t)
	version := Version(fmt.Sprint(st.Ino, st.Size, st.Ctim))
	return Content{Data: data[:sniffSize], Partial: true, Size: info.Size(), Version: version}, nil
}

// versionOf goes by content, since timestamps miss a quick rewrite and report
// a formatter that changed nothing.
func versionOf(data []byte) Version {
	return Version(fmt.Sprintf("%x", sha256.Sum256(data)))
}

// Load takes the content of the file at a real path.
func Load(path string) (Content, error) {
	f, info, err := Open(path, File)
	if err != nil {
		return Content{}, err
	}
	defer f.Close()
	return Read(f, info)
}

// Info describes a directory entry.
type Info struct {
	Kind     Kind
	Size     int64
	Mode     fs.FileMode // the permission bits
	Modified int64       // seconds since 1970
	Target   string      // of a symlink
}

// ModTime returns when the entry was last written.
func (i Info) ModTime() time.Time { return time.Unix(i.Modified, 0).UTC() }

// Stat describes the entry at a real path.
func Stat(path string) (Info, error) {
	p, err := reach(path, false)
	if err != nil {
		return Info{}, err
	}
	defer p.close()
	st, err := os.Lstat(p.path())
	if err != nil {
		return Info{}, err
	}
	info := Info{Kind: KindOf(st.Mode()), Size: st.Size(), Mode: st.Mode().Perm(), Modified: st.ModTime().Unix()}
	if info.Kind == Symlink {
		info.Target, err = os.Readlink(p.path())
	}
	return info, err
}

// path spells the place for functions that take no descriptor.
func (p place) path() string { return byDescriptor(p.dir) + "/" + p.name }
