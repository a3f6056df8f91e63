package egress

import (
	"fmt"
	"net"
	"slices"

	"github.com/org/infraweaver/internal/egress/hosts"
)

// A Loopback is where a sandbox's commands can be listened for. Port 0 picks a free one.
type Loopback interface {
	Listen(port int) (net.Listener, error)
	Listen6(port int) (net.Listener, error)
}

// A Gateway is the proxy and the forwards of one sandbox.
type Gateway struct {
	// Port is the proxy's, on the sandbox's 127.0.0.1.
	Port int

	proxy   *proxy
	servers []*Server
}

// Open lets the sandbox reach what policy allows, and notes its requests in ledger.
// Call it before anything else listens there, so that no forwarded port is taken.
func Open(box Loopback, policy hosts.Policy, router *Router, ledger *Ledger) (*Gateway, error) {
	g := &Gateway{proxy: &proxy{policy: policy, router: router, ledger: ledger, transport: router.plainTransport()}}
	var ports []uint16
	for _, pattern := range policy.Patterns {
		if !pattern.Forwards() || slices.Contains(ports, pattern.Port) {
			continue
		}
		ports = append(ports, pattern.Port)
		if err := g.forward(box, pattern.Target); err != nil {
			g.Close()
			return nil, fmt.Errorf("allow-hosts: forward %s: %w", pattern.Target, err)
		}
	}
	listener, err := box.Listen(0)
	if err != nil {
		g.Close()
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	server := ServeHTTP(listener, g.proxy)
	g.servers, g.Port = append(g.servers, server), server.Port()
	return g, nil
}

// forward has no idle limit: a pool of database connections is idle by design.
func (g *Gateway) forward(box Loopback, t hosts.Target) error {
	handler := func(c *client) {
		server, err := g.proxy.router.Dial(c.ctx, t, hosts.Exact)
		if err != nil && c.ctx.Err() != nil {
			return
		}
		if account := g.proxy.ledger.Note(t, ViaForward, err); err == nil {
			relay(c, server, account, func() ([]byte, error) { return nil, nil })
		}
	}
	listener, err := box.Listen(int(t.Port))
	if err != nil {
		return err
	}
	g.servers = append(g.servers, newServer(listener, 0).serveStreams(handler))
	// Some clients take localhost to be ::1 alone. A kernel without IPv6 has no such clients.
	if listener, err := box.Listen6(int(t.Port)); err == nil {
		g.servers = append(g.servers, newServer(listener, 0).serveStreams(handler))
	}
	return nil
}

// Close ends every connection. The ledger is then complete.
func (g *Gateway) Close() {
	for _, server := range g.servers {
		server.Close()
	}
	g.proxy.transport.CloseIdleConnections()
}
