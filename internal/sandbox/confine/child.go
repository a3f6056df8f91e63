package confine

import (
	"os"

	"golang.org/x/sys/unix"
)

// A child is a process that the init forked and has to reap.
type child struct {
	pid    int
	handle *os.File // a pidfd
}

// kill does nothing once the child has been reaped.
func (c *child) kill() {
	if conn, err := c.handle.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.PidfdSendSignal(int(fd), unix.SIGKILL, nil, 0) })
	}
}

func (c *child) wait() (status unix.WaitStatus, usage unix.Rusage) {
	defer c.handle.Close()
	reaped := func(flags int) bool {
		pid, err := unix.Wait4(c.pid, &status, flags, &usage)
		return pid != 0 && err != unix.EINTR
	}
	conn, err := c.handle.SyscallConn()
	if err == nil {
		err = conn.Read(func(uintptr) bool { return reaped(unix.WNOHANG) })
	}
	for done := err == nil; !done; { // the poller did not take it
		done = reaped(0)
	}
	return status, usage
}

func (c *child) end() {
	c.kill()
	c.wait()
}
