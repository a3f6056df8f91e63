package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxConnections is for each listener. More wait in its backlog.
	maxConnections = 1024
	maxHeaderBytes = 64 << 10
	headerTimeout  = 30 * time.Second
	// keepAlive is how long a connection may wait between requests.
	keepAlive = 2 * time.Minute
	// idleTimeout ends a request or a tunnel over which no byte has passed. A
	// model may think for ten minutes before its first.
	idleTimeout = 15 * time.Minute
)

// A Server takes the connections of one listener inside a sandbox, within the bounds above.
type Server struct {
	listener net.Listener
	idle     time.Duration // 0 for no limit
	slots    chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	// busy is held for reading by each handler, so that Close can wait for them.
	busy sync.RWMutex
}

func newServer(l net.Listener, idle time.Duration) *Server {
	s := &Server{listener: l, idle: idle, slots: make(chan struct{}, maxConnections)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// ServeHTTP serves handler on l until Close.
func ServeHTTP(l net.Listener, handler http.Handler) *Server {
	return newServer(l, idleTimeout).serveHTTP(handler)
}

func (s *Server) serveHTTP(handler http.Handler) *Server {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.handle(func() { handler.ServeHTTP(w, r) })
		}),
		ConnContext:                  func(_ context.Context, c net.Conn) context.Context { return c.(*client).ctx },
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		IdleTimeout:                  keepAlive,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     silentLog(),
	}
	go func() { _ = server.Serve(boundedListener{s.listener, s}) }() // it ends with Close
	return s
}

// silentLog keeps what the sandbox sent from reaching stderr unredacted.
func silentLog() *log.Logger { return log.New(io.Discard, "", 0) }

func (s *Server) serveStreams(handler func(*client)) *Server {
	go func() {
		for {
			c, err := s.accept()
			if err != nil {
				return
			}
			go s.handle(func() {
				defer c.end()
				handler(c)
			})
		}
	}()
	return s
}

func (s *Server) handle(work func()) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	if s.ctx.Err() == nil {
		work()
	}
}

// Port is the port on which the server listens.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Close ends every connection, and returns when their handlers have.
func (s *Server) Close() {
	s.cancel()
	s.listener.Close()
	s.busy.Lock()
	defer s.busy.Unlock()
}

type boundedListener struct {
	net.Listener
	server *Server
}

func (l boundedListener) Accept() (net.Conn, error) { return l.server.accept() }

func (s *Server) accept() (*client, error) {
	select {
	case s.slots <- struct{}{}:
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
	for {
		conn, err := s.listener.Accept()
		if err == nil {
			return s.admit(conn), nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		time.Sleep(50 * time.Millisecond) // out of descriptors, until a connection ends
	}
}

// A client is a connection from inside. Its context ends when it is closed, has been idle too long, or the server ends.
type client struct {
	net.Conn
	ctx    context.Context
	cancel context.CancelFunc
	active atomic.Bool
}

func (s *Server) admit(conn net.Conn) *client {
	c := &client{Conn: conn}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	go func() {
		c.watch(s.idle)
		c.end()
		<-s.slots
	}()
	return c
}

func (c *client) watch(idle time.Duration) {
	const checks = 4
	tick := time.Tick(idle / checks) // nil if there is no limit
	for quiet := 0; quiet < checks; {
		select {
		case <-c.ctx.Done():
			return
		case <-tick:
			if quiet++; c.active.Swap(false) {
				quiet = 0
			}
		}
	}
}

func (c *client) Read(p []byte) (int, error) {
	defer c.active.Store(true)
	return c.Conn.Read(p)
}

func (c *client) Write(p []byte) (int, error) {
	defer c.active.Store(true)
	return c.Conn.Write(p)
}

func (c *client) CloseWrite() error { return closeWrite(c.Conn) }

func (c *client) Close() error {
	defer c.cancel()
	return c.Conn.Close()
}

// end is Close for those who can do nothing about its error.
func (c *client) end() { _ = c.Close() }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
