package egress

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"sync/atomic"
)

const relayBuffer = 32 << 10

// relay copies both ways until both have ended. What the client sends first
// goes through opening, which returns the bytes to send in its place; the
// server may speak meanwhile.
func relay(c *client, server net.Conn, account *Account, opening func() ([]byte, error)) {
	defer server.Close()
	defer context.AfterFunc(c.ctx, func() { server.Close() })()
	up := flow{from: c.Conn, to: server, left: math.MaxInt64, total: &account.sent, client: c}
	down := flow{from: server, to: c.Conn, left: math.MaxInt64, total: &account.received, client: c}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if down.run() != nil {
			c.end()
		}
	}()
	first, err := opening()
	if err == nil {
		err = up.write(first)
	}
	if err != nil {
		c.end()
	} else if up.run() != nil {
		// A server that has stopped reading may still have an answer on its way.
		_ = closeWrite(server)
	}
	<-done
}

// A flow is one direction of a relay.
type flow struct {
	from, to net.Conn
	left     int64 // how much it may still move
	total    *atomic.Int64
	client   *client
}

func (f *flow) run() error {
	if err := f.copy(); !errors.Is(err, io.EOF) {
		return err
	}
	return closeWrite(f.to)
}

// copy ends with an error, io.EOF at best.
func (f *flow) copy() error {
	buffer := make([]byte, relayBuffer)
	for f.left > 0 {
		n, err := f.from.Read(buffer[:min(f.left, relayBuffer)])
		if err := errors.Join(f.write(buffer[:n]), err); err != nil {
			return err
		}
		if n == len(buffer) {
			if err := f.splice(); err != nil {
				return err
			}
		}
	}
	return io.EOF
}

func (f *flow) write(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	n, err := f.to.Write(p)
	f.count(n)
	return err
}

func (f *flow) count(n int) {
	f.left -= int64(n)
	f.total.Add(int64(n))
	f.client.active.Store(true)
}
