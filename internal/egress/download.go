package egress

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
)

// largeDownload is the size from which a plain reply is worth a connection of its own.
const largeDownload = 16 << 20

// errHandedOver tells the reverse proxy that the reply has been sent already.
var errHandedOver = errors.New("the reply was sent past net/http")

// isDownload reports whether the rest of a reply is a long stretch of bytes on server, with no framing.
func isDownload(reply *http.Response, server net.Conn) bool {
	return reply.Request.Method == http.MethodGet && reply.Request.ContentLength == 0 && reply.StatusCode/100 == 2 &&
		reply.StatusCode != http.StatusNoContent && reply.ContentLength >= largeDownload && rawTCP(server) != nil
}

// handOver moves a download from one socket to the other as a tunnel would,
// which saves copying each byte twice. Both connections end with it.
func handOver(w http.ResponseWriter, reply *http.Response, server net.Conn, account *Account) error {
	// One read of more than the transport's buffer empties that buffer.
	first := make([]byte, 2*transportBuffer)
	n, err := reply.Body.Read(first)
	if err != nil {
		return err
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer conn.Close()
	var head bytes.Buffer
	fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\nConnection: close\r\n", reply.StatusCode, http.StatusText(reply.StatusCode))
	_ = reply.Header.Write(&head) // a Buffer never fails
	head.WriteString("\r\n")
	head.Write(first[:n])
	if _, err := head.WriteTo(conn); err == nil {
		c := conn.(*client)
		rest := flow{from: server, to: c.Conn, left: reply.ContentLength - int64(n), total: &account.received, client: c}
		_ = rest.copy() // the client knows the length, and so notices a break
	}
	return errHandedOver
}
