package egress

import (
	"cmp"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// io.Copy splices too, but gives every idle connection two large pipes and keeps
// them in a pool. They count against the user's quota, which the commands share.
const (
	maxPipes = 8
	pipeSize = 1 << 20
)

var pipesInUse atomic.Int32

// splice moves the rest of a busy flow within the kernel. It returns nil, having
// moved nothing, if it cannot.
func (f *flow) splice() error {
	from, to := rawTCP(f.from), rawTCP(f.to)
	defer pipesInUse.Add(-1)
	var pipe [2]int
	if pipesInUse.Add(1) > maxPipes || from == nil || to == nil || unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	defer unix.Close(pipe[0])
	defer unix.Close(pipe[1])
	_, _ = unix.FcntlInt(uintptr(pipe[0]), unix.F_SETPIPE_SZ, pipeSize) // a smaller pipe is only slower
	for f.left > 0 {
		held, err := whenReady(from.Read, func(socket int) (int64, error) { return spliceOnce(socket, pipe[1], int(min(f.left, pipeSize))) })
		if held <= 0 {
			return cmp.Or(err, io.EOF)
		}
		for held > 0 {
			n, err := whenReady(to.Write, func(socket int) (int64, error) { return spliceOnce(pipe[0], socket, held) })
			if err != nil {
				return err
			}
			held -= n
			f.count(n)
		}
	}
	return io.EOF
}

func rawTCP(conn net.Conn) syscall.RawConn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		raw, _ := tcp.SyscallConn() // nil on an error
		return raw
	}
	return nil
}

func spliceOnce(from, to, size int) (int64, error) {
	for {
		if n, err := unix.Splice(from, nil, to, nil, size, unix.SPLICE_F_NONBLOCK); err != unix.EINTR {
			return n, err
		}
	}
}

// whenReady repeats move each time that wait finds the socket ready, until it would not block.
func whenReady(wait func(func(uintptr) bool) error, move func(socket int) (int64, error)) (int, error) {
	var n int64
	var err error
	waitErr := wait(func(socket uintptr) bool {
		n, err = move(int(socket))
		return !errors.Is(err, unix.EAGAIN)
	})
	return int(n), cmp.Or(waitErr, err)
}
