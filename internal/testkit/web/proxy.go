package web

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"

	"github.com/org/infraweaver/internal/testkit"
)

// ProxyPassword is the made-up password of every Proxy.
const ProxyPassword = "proxy-canary-51c7e0a94d"

// A Proxy is a company's. It wants a password, and like some real ones it
// quotes the request on its error pages.
type Proxy struct {
	// URL holds the password.
	URL string

	mu   sync.Mutex
	seen []string
}

// NewProxy starts a proxy that sends every request to site, whichever host it
// names. Only the path /error fails.
func NewProxy(t testkit.T, site *Site) *Proxy {
	l := Listen(t, "127.0.0.1:0")
	p := &Proxy{URL: fmt.Sprintf("http://user:%s@%s", ProxyPassword, l.Addr())}
	plain := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Host = site.Address },
		Transport: &http.Transport{DisableKeepAlives: true},
	}
	go func() {
		_ = http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // it ends with the listener
			p.mu.Lock()
			p.seen = append(p.seen, r.Method+" "+r.Host)
			p.mu.Unlock()
			switch given := r.Header.Get("Proxy-Authorization"); {
			case given != "Basic "+base64.StdEncoding.EncodeToString([]byte("user:"+ProxyPassword)):
				http.Error(w, "got "+given, http.StatusProxyAuthRequired)
			case r.URL.Path == "/error":
				http.Error(w, "got "+given, http.StatusServiceUnavailable)
			case r.Method == http.MethodConnect:
				tunnel(w, net.JoinHostPort(site.Address, r.URL.Port()))
			default:
				plain.ServeHTTP(w, r)
			}
		}))
	}()
	return p
}

// Seen lists the requests so far, each as its method and its host.
func (p *Proxy) Seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.seen)
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
