// Package fswalk reads, copies and removes trees that an attacker has shaped.
// Nothing here follows a symbolic link.
package fswalk

import (
	"bytes"
	"encoding/binary"
	"iter"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// A Dir is one folder of a walk. It is valid during the call that got it.
type Dir struct {
	Path string // relative to the root; "." for the root
	FD   int
	Err  error // why it could not be read; it then has no entries

	records []byte
}

// Entries yields each name, as bytes that are soon overwritten, and its unix.DT_* type.
func (d *Dir) Entries() iter.Seq2[[]byte, uint8] {
	const lengthAt, typeAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	return func(yield func([]byte, uint8) bool) {
		for rest := d.records; len(rest) > 0; {
			record := rest[:binary.NativeEndian.Uint16(rest[lengthAt:])]
			rest = rest[len(record):]
			name := record[nameAt : nameAt+bytes.IndexByte(record[nameAt:], 0)]
			if string(name) == "." || string(name) == ".." {
				continue
			}
			if record[typeAt] == unix.DT_UNKNOWN {
				var stat unix.Stat_t
				if unix.Fstatat(d.FD, string(name), &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
					record[typeAt] = uint8(stat.Mode & unix.S_IFMT >> 12)
				}
			}
			if !yield(name, record[typeAt]) {
				return
			}
		}
	}
}

// Join returns the path of an entry, relative to the root.
func (d *Dir) Join(name []byte) string {
	if d.Path == "." {
		return string(name)
	}
	return d.Path + "/" + string(name)
}

// A Visitor is given each folder, from several goroutines at once. It calls
// enter for each subfolder that it wants to be given too.
type Visitor func(d *Dir, enter func(path string))

// Walk visits start, which is relative to the open folder root, and what the visitor enters.
func Walk(root int, start string, visit Visitor) {
	w := &walk{root: root, visit: visit, spare: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)}
	w.run([]string{start})
	w.helpers.Wait()
}

type walk struct {
	root    int
	visit   Visitor
	spare   chan struct{} // holds a token for each running helper
	helpers sync.WaitGroup
}

// shareAt is the backlog that is worth waking another thread for.
const shareAt = 16

func (w *walk) run(todo []string) {
	var d Dir
	enter := func(path string) { todo = append(todo, path) }
	for len(todo) > 0 {
		d.Path, todo = todo[len(todo)-1], todo[:len(todo)-1]
		w.read(&d)
		w.visit(&d, enter)
		if d.FD >= 0 {
			unix.Close(d.FD)
		}
		if len(todo) < shareAt {
			continue
		}
		select {
		case w.spare <- struct{}{}:
			half := len(todo) / 2
			given := todo[:half:half]
			todo = todo[half:]
			w.helpers.Go(func() {
				w.run(given)
				<-w.spare
			})
		default:
		}
	}
}

func (w *walk) read(d *Dir) {
	const room = 16 << 10
	d.records = d.records[:0]
	if d.FD, d.Err = Open(w.root, d.Path, unix.O_RDONLY|unix.O_DIRECTORY); d.Err != nil {
		return
	}
	for {
		if cap(d.records)-len(d.records) < room {
			d.records = append(make([]byte, 0, 2*(len(d.records)+room)), d.records...)
		}
		n, err := unix.Getdents(d.FD, d.records[len(d.records):cap(d.records)])
		switch {
		case err == unix.EINTR:
		case err != nil:
			d.records, d.Err = d.records[:0], err
			return
		case n == 0:
			return
		default:
			d.records = d.records[:len(d.records)+n]
		}
	}
}

// Open opens path, relative to the open folder dir, and refuses any symbolic
// link on the way. With O_PATH|O_NOFOLLOW the last part may be one.
func Open(dir int, path string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	for {
		if fd, err := unix.Openat2(dir, path, &how); err != unix.EINTR {
			return fd, err
		}
	}
}
