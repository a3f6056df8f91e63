package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/org/infraweaver/internal/egress/hosts"
)

// maxHello is room for the largest ClientHello that crypto/tls reads, with its framing.
const maxHello = 96 << 10

// A TLS record starts with its type.
const firstRecordType, lastRecordType = 20, 24

// accessDenied is a fatal TLS alert, which clients report by that name.
const accessDenied = "\x15\x03\x03\x00\x02\x02\x31"

// checkOpening reads the start of a tunnel, and returns all that it took from
// the connection. If that is TLS, it must not name another server than t: one
// address often serves many.
func checkOpening(from *bufio.Reader, t hosts.Target) ([]byte, error) {
	first, err := from.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var seen bytes.Buffer
	// Servers skip some other records in front of a hello, so every type counts.
	if first[0] >= firstRecordType && first[0] <= lastRecordType {
		name, ok := serverName(io.TeeReader(io.LimitReader(from, maxHello), &seen))
		if !ok {
			return nil, &hosts.Refusal{Reason: fmt.Sprintf("a tunnel to %s began with a TLS hello that cannot be read", t.Entry())}
		}
		if host, err := hosts.Canonical(name); name != "" && host != t.Host {
			if err != nil {
				host = "an invalid name"
			}
			return nil, &hosts.Refusal{Reason: fmt.Sprintf("a tunnel to %s named another TLS server: %s", t.Entry(), host)}
		}
	}
	_, err = io.CopyN(&seen, from, int64(from.Buffered()))
	return seen.Bytes(), err
}

// serverName lets crypto/tls read a hello, however it is cut into records, and stops it there.
func serverName(from io.Reader) (name string, ok bool) {
	_ = tls.Server(readOnly{from: from}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name, ok = hello.ServerName, true
		return nil, io.EOF
	}}).Handshake()
	return name, ok
}

// readOnly is as much of a connection as a handshake uses before it answers.
type readOnly struct {
	net.Conn
	from io.Reader
}

func (c readOnly) Read(p []byte) (int, error) { return c.from.Read(p) }
func (readOnly) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
