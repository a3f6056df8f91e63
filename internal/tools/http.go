package tools

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/semaphore"
)

// All that connects is in the sandbox, so what it can make us hold is bounded.
const (
	maxConnections = 1024
	maxClients     = 1024 // that have not said goodbye, in each session
	maxHeader      = 16 << 10
	headerTimeout  = 30 * time.Second
)

// Listen serves every session on the sandbox's loopback, and returns the URL.
// Call it once. Until something connects, it costs one socket.
func (s *Server) Listen() (url string, err error) {
	listener, err := s.Sandbox.Listen(0)
	if err != nil {
		return "", fmt.Errorf("listen for MCP clients in the sandbox: %w", err)
	}
	web := &http.Server{
		Handler:           &gate{server: s, bodies: semaphore.NewWeighted(messageBudget)},
		ReadHeaderTimeout: headerTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: log.New(io.Discard, "", 0), // it would quote the sandbox's bytes on our stderr
	}
	s.mu.Lock()
	s.stopHTTP = func() { _, _ = web.Close(), listener.Close() } // nothing is lost
	s.mu.Unlock()
	go func() { _ = web.Serve(netutil.LimitListener(listener, maxConnections)) }() // until stopHTTP
	return "http://" + listener.Addr().String() + "/mcp", nil
}

// A gate leads each request to the session whose token it bears.
type gate struct {
	server *Server
	bodies *semaphore.Weighted
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/mcp" {
		http.NotFound(w, r)
		return
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	session := g.server.session(token)
	if session == nil || session.ctx.Err() != nil || !strings.EqualFold(scheme, "Bearer") {
		http.Error(w, "session not found: send $"+TokenVar+" as a bearer token", http.StatusUnauthorized)
		return
	}
	if r.ContentLength > MaxMessage {
		// A client that is still sending would see a broken pipe, and not the reason.
		_, _ = io.CopyN(io.Discard, r.Body, messageBudget)
		http.Error(w, tooLarge(), http.StatusRequestEntityTooLarge)
		return
	}
	weight := r.ContentLength
	if weight < 0 {
		weight = MaxMessage
	}
	if weight > leastWeight { // maxConnections bounds the small ones, such as a cancellation
		if g.bodies.Acquire(r.Context(), weight) != nil {
			return
		}
		defer g.bodies.Release(weight)
	}
	session.handler().ServeHTTP(w, r)
}

func tooLarge() string {
	return fmt.Sprintf("the message is larger than the limit of %d MiB; send the data in parts", MaxMessage>>20)
}

// newHandler serves both generations of the protocol, which the SDK keeps apart.
func (s *Session) newHandler() http.Handler {
	server := s.catalog().server
	get := func(*http.Request) *mcp.Server { return server }
	stateful := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: MaxMessage})
	stateless := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		MaxRequestBodyBytes: MaxMessage, Stateless: true, PropagateRequestCancellation: true,
	})
	context.AfterFunc(s.ctx, func() { disconnect(server) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Mcp-Protocol-Version") >= sessionless:
			stateless.ServeHTTP(w, r)
		case r.Header.Get("Mcp-Session-Id") == "" && clients(server) >= maxClients:
			http.Error(w, "too many MCP clients are connected; close some", http.StatusTooManyRequests)
		default:
			stateful.ServeHTTP(w, r)
		}
	})
}

func clients(server *mcp.Server) (n int) {
	for range server.Sessions() {
		n++
	}
	return n
}

func disconnect(server *mcp.Server) {
	var closing sync.WaitGroup
	for client := range server.Sessions() {
		closing.Go(func() { _ = client.Close() }) // it is gone either way
	}
	closing.Wait()
}
