package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/egress/hosts"
)

// proxyVar reads a proxy variable in either case. As in the runner, lower case wins.
func (r *Router) proxyVar(name string) string {
	return strings.TrimSpace(cmp.Or(r.getenv(name), r.getenv(strings.ToUpper(name))))
}

// Secrets returns the passwords of the runner's proxies, for redaction.
func (r *Router) Secrets() (secrets []string) {
	for _, name := range []string{"http_proxy", "https_proxy"} {
		if proxy, err := parseProxy(r.proxyVar(name)); err == nil && proxy != nil {
			secrets = append(secrets, proxySecrets(proxy)...)
		}
	}
	return secrets
}

func proxySecrets(proxy *url.URL) []string {
	password, _ := proxy.User.Password()
	if password == "" {
		return nil
	}
	pair := proxy.User.Username() + ":" + password
	const ordinary = 8 // a shorter word is too likely to occur in other text
	if len(password) < ordinary {
		return []string{pair}
	}
	return []string{pair, password}
}

// proxyFor returns the runner's proxy for t, or nil.
func (r *Router) proxyFor(t hosts.Target, scheme string) (*url.URL, error) {
	if t.IsLoopback() || exempt(r.proxyVar("no_proxy"), t) {
		return nil, nil
	}
	proxy, err := parseProxy(r.proxyVar(scheme + "_proxy"))
	if err != nil {
		return nil, fmt.Errorf("the runner's %s_PROXY %w", strings.ToUpper(scheme), err)
	}
	return proxy, nil
}

// parseProxy never quotes the value, which may hold a password.
func parseProxy(value string) (*url.URL, error) {
	if value == "" {
		return nil, nil
	}
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	proxy, err := url.Parse(value)
	switch {
	case err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@"):
		return nil, errors.New("is not a URL; percent-encode any special character in its password")
	case proxy.Scheme != "http" && proxy.Scheme != "https":
		return nil, errors.New("is neither an http nor an https proxy, and no other kind is supported")
	}
	return proxy, nil
}

func proxyAddress(proxy *url.URL) string {
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme))
}

// exempt reports whether a NO_PROXY list holds t: as *, a range, or a host with
// all below it, which may have a port.
func exempt(list string, t hosts.Target) bool {
	addr, _ := t.Addr()
	for item := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if prefix, err := netip.ParsePrefix(item); item == "*" || err == nil && prefix.Contains(addr) {
			return true
		}
		listed, err := hosts.ParseTarget(strings.TrimLeft(item, "*."), t.Port)
		if err == nil && listed.Port == t.Port && strings.HasSuffix("."+t.Host, "."+listed.Host) {
			return true
		}
	}
	return false
}

// tunnel asks the runner's proxy for a stream. It asks by name, on which that proxy's own rules depend.
func (r *Router) tunnel(ctx context.Context, way route) (net.Conn, error) {
	conn, err := way.dial(ctx)
	if err != nil {
		return nil, err
	}
	if way.proxy.Scheme == "https" {
		conn = tls.Client(conn, r.TLS(way.proxy.Hostname()))
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	err = connect(conn, way)
	if !stop() {
		err = errors.New("the runner's proxy did not answer")
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func connect(conn net.Conn, way route) error {
	request := fmt.Sprintf("CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n", way.target)
	if user := way.proxy.User; user != nil {
		password, _ := user.Password()
		request += "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return fmt.Errorf("cannot speak to the runner's proxy: %w", cause(err))
	}
	// Nothing of the answer is passed on but its status: it could repeat the password.
	head := bufio.NewReader(byteAtATime{io.LimitReader(conn, maxHeaderBytes)})
	reply, err := http.ReadResponse(head, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the stream
	if err != nil {
		return errors.New("the runner's proxy did not answer in HTTP")
	}
	if reply.StatusCode/100 != 2 {
		return proxyStatusError(reply.StatusCode, way.target)
	}
	return nil
}

func proxyStatusError(status int, t hosts.Target) error {
	if status == http.StatusProxyAuthRequired {
		return errors.New("the runner's proxy wants another user name or password (HTTP 407); check HTTPS_PROXY and HTTP_PROXY")
	}
	return fmt.Errorf("the runner's proxy refused %s (HTTP %d)", t, status)
}

// byteAtATime keeps a bufio.Reader from reading past the headers into the stream.
type byteAtATime struct{ io.Reader }

func (r byteAtATime) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
