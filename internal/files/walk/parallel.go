package walk

import (
	"io"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	batchSize  = 32 // files that share the cost of a hand-over
	maxWorkers = 12 // beyond this the one walker cannot keep them busy
)

type batch[T any] struct {
	paths   []string
	results []T
	done    chan struct{}
}

// Map works on files in parallel, and yields the results that are wanted in
// the files' order. Each goroutine calls newWorker once, so a worker may keep
// buffers. All goroutines have ended when the loop over the results does.
func Map[T any](files iter.Seq[string], newWorker func() func(path string) (T, bool)) iter.Seq[T] {
	return func(yield func(T) bool) {
		workers := min(runtime.GOMAXPROCS(0), maxWorkers)
		todo, inOrder := make(chan *batch[T], 8*workers), make(chan *batch[T], 8*workers)
		var stop atomic.Bool
		var wg sync.WaitGroup
		defer wg.Wait()
		wg.Go(func() { deal(files, &stop, inOrder, todo) })
		for range workers {
			wg.Go(func() {
				work := newWorker()
				for b := range todo {
					b.run(work, &stop)
				}
			})
		}
		for b := range inOrder {
			<-b.done
			for _, result := range b.results {
				if !stop.Load() && !yield(result) {
					stop.Store(true)
				}
			}
		}
	}
}

func deal[T any](files iter.Seq[string], stop *atomic.Bool, inOrder, todo chan<- *batch[T]) {
	defer close(inOrder)
	defer close(todo)
	var paths []string
	send := func() {
		b := &batch[T]{paths: paths, done: make(chan struct{})}
		inOrder <- b
		todo <- b
		paths = make([]string, 0, batchSize)
	}
	for path := range files {
		if stop.Load() {
			return
		}
		if paths = append(paths, path); len(paths) == batchSize {
			send()
		}
	}
	send()
}

func (b *batch[T]) run(work func(string) (T, bool), stop *atomic.Bool) {
	defer close(b.done)
	for _, path := range b.paths {
		if stop.Load() {
			return
		}
		if result, ok := work(path); ok {
			b.results = append(b.results, result)
		}
	}
}

// File is a regular file opened with the fewest system calls, for scanning
// whole trees. Folders above it are not guarded against a swap, so what is
// shown of a file must be read again through package disk.
type File struct {
	fd   int
	left int64
}

// OpenFile opens a file that a walk found, if it still is one.
func OpenFile(path string) (File, bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return File{}, false
	}
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return File{}, false
	}
	return File{fd, st.Size}, true
}

// Read ends at the size that the file had when it was opened. That saves a
// system call, and a log that keeps growing cannot hold up a scan.
func (f *File) Read(p []byte) (int, error) {
	n, err := unix.Read(f.fd, p)
	if err != nil {
		return 0, err
	}
	before := f.left
	f.left -= int64(n)
	// Files under /proc claim no size, and end only with an empty read.
	if n == 0 || before > 0 && f.left <= 0 {
		return n, io.EOF
	}
	return n, nil
}

// Close releases the file.
func (f *File) Close() { unix.Close(f.fd) }
