// Package wire carries messages and descriptors between the supervisor and the init.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

// maxFDs is the most descriptors that one message has.
const maxFDs = 4

// A Conn sends Out and receives In over a unix stream socket. Send is safe for
// concurrent use; Receive is for one goroutine.
type Conn[Out, In any] struct {
	fd int

	sending sync.Mutex
	out     bytes.Buffer
	encoder *gob.Encoder

	in      bytes.Buffer
	decoder *gob.Decoder
}

// NewConn takes over a blocking socket.
func NewConn[Out, In any](fd int) *Conn[Out, In] {
	c := &Conn[Out, In]{fd: fd}
	c.encoder, c.decoder = gob.NewEncoder(&c.out), gob.NewDecoder(&c.in)
	return c
}

// Send sends a message with copies of fds.
func (c *Conn[Out, In]) Send(message Out, fds ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.fd < 0 {
		return io.ErrClosedPipe
	}
	c.out.Reset()
	c.out.WriteString("size")
	if err := c.encoder.Encode(message); err != nil {
		return err
	}
	frame := c.out.Bytes()
	binary.NativeEndian.PutUint32(frame, uint32(len(frame)-4))
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	for len(frame) > 0 {
		n, err := unix.SendmsgN(c.fd, frame, rights, nil, unix.MSG_NOSIGNAL)
		if err == unix.EINTR {
			continue
		} else if err != nil {
			return err
		}
		frame, rights = frame[n:], nil
	}
	return nil
}

// Receive returns the next message and its descriptors, or io.EOF.
func (c *Conn[Out, In]) Receive() (message In, fds []int, err error) {
	var header [4]byte
	if fds, err = ReadFull(c.fd, header[:]); err != nil {
		return message, nil, err
	}
	body := make([]byte, binary.NativeEndian.Uint32(header[:]))
	if _, err = ReadFull(c.fd, body); err == nil {
		c.in.Write(body)
		err = c.decoder.Decode(&message)
	}
	if err != nil {
		CloseAll(fds)
		return message, nil, err
	}
	return message, fds, nil
}

// CloseWrite gives the other side its io.EOF.
func (c *Conn[Out, In]) CloseWrite() {
	_ = unix.Shutdown(c.fd, unix.SHUT_WR) // fails only if the other side is gone
}

// Close must not be called during Receive.
func (c *Conn[Out, In]) Close() {
	c.sending.Lock()
	defer c.sending.Unlock()
	unix.Close(c.fd)
	c.fd = -1
}

// ReadFull fills p from a unix socket, and returns the descriptors that came with it.
func ReadFull(socket int, p []byte) (fds []int, err error) {
	control := make([]byte, unix.CmsgSpace(4*maxFDs))
	for len(p) > 0 {
		n, controlled, _, _, err := unix.Recvmsg(socket, p, control, unix.MSG_CMSG_CLOEXEC)
		if err == unix.EINTR {
			continue
		}
		if err == unix.ECONNRESET || err == nil && n == 0 {
			err = io.EOF
		}
		if err != nil {
			CloseAll(fds)
			return nil, err
		}
		messages, _ := unix.ParseSocketControlMessage(control[:controlled]) // the kernel wrote them
		for _, m := range messages {
			rights, _ := unix.ParseUnixRights(&m)
			fds = append(fds, rights...)
		}
		p = p[n:]
	}
	return fds, nil
}

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}
