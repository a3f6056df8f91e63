package sandbox

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	readEnd  = 0
	writeEnd = 1

	// A stream starts small, since hundreds may be open, and grows when it is busy.
	smallBuffer = 8 << 10
	largeBuffer = 256 << 10
	pipeSize    = 1 << 20
)

// newPipe returns our end, for Go's poller, and the command's, which blocks.
func newPipe(ourEnd int) (ours *os.File, theirs int, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, 0, err
	}
	// The command may be another user, and must be able to open /dev/stdout.
	if err := errors.Join(unix.Fchmod(ends[0], 0o666), unix.SetNonblock(ends[ourEnd], true)); err != nil {
		unix.Close(ends[0])
		unix.Close(ends[1])
		return nil, 0, err
	}
	return os.NewFile(uintptr(ends[ourEnd]), "pipe"), ends[1-ourEnd], nil
}

// An output carries one of a command's streams to its writer.
type output struct {
	pipe *os.File
	to   io.Writer // nil discards
	done chan struct{}
}

var largeBuffers = sync.Pool{New: func() any { return new([largeBuffer]byte) }}

func (o *output) relay() {
	defer close(o.done)
	defer o.pipe.Close()
	buffer := make([]byte, smallBuffer)
	for {
		n, err := o.pipe.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			o.passRest(buffer)
		}
		if err != nil || !o.pass(buffer[:n]) {
			return
		}
		if n == smallBuffer && len(buffer) == smallBuffer {
			large := largeBuffers.Get().(*[largeBuffer]byte)
			defer largeBuffers.Put(large)
			buffer = large[:]
			// A user may be refused a larger pipe, which costs only speed.
			o.control(func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, pipeSize) })
		}
	}
}

func (o *output) pass(data []byte) bool {
	if o.to == nil {
		return true
	}
	_, err := o.to.Write(data)
	return err == nil
}

// drain ends the relay once the command has ended. It cannot wait for the end
// of the pipe, which the command may have sent to another one over a socket.
func (o *output) drain() {
	_ = o.pipe.SetReadDeadline(time.Unix(1, 0)) // fails if the relay has ended already
	<-o.done
}

// passRest passes what the pipe holds now, and no more.
func (o *output) passRest(buffer []byte) {
	o.control(func(fd int) {
		for left, _ := unix.IoctlGetInt(fd, unix.TIOCINQ); left > 0; {
			n, _ := unix.Read(fd, buffer[:min(left, len(buffer))])
			if n <= 0 || !o.pass(buffer[:n]) {
				return
			}
			left -= n
		}
	})
}

func (o *output) control(f func(fd int)) {
	if conn, err := o.pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { f(int(fd)) }) // only the relay closes the pipe
	}
}
