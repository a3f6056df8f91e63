// Package web runs fixture servers under made-up names, in the tests' own network namespace.
package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/infraweaver/internal/testkit"
)

// A Site serves HTTP on port 80 and HTTPS on 443 of an address of its own.
type Site struct {
	// Name is the site's. It lies below Domain, which has no other.
	Name, Domain string
	Address      string
	// Connections counts those that it has accepted.
	Connections atomic.Int64
}

var sites atomic.Int32

// Public starts a site on an address that counts as public, though only the tests' loopback has it.
func Public(t testkit.T, handler http.Handler) *Site { return start(t, "11.0", handler) }

// Private starts a site on a private address.
func Private(t testkit.T, handler http.Handler) *Site { return start(t, "10.250", handler) }

func start(t testkit.T, network string, handler http.Handler) *Site {
	t.Helper()
	n := sites.Add(1)
	s := &Site{Domain: fmt.Sprintf("site%d.test", n), Address: fmt.Sprintf("%s.%d.%d", network, n/200, n%200+1)}
	s.Name = "www." + s.Domain
	testkit.AddAddress(t, s.Address)
	testkit.AddHost(t, s.Address, s.Name)
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{Certificate(s.Name)}},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				s.Connections.Add(1)
			}
		},
	}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.TLSConfig.NextProtos = []string{"h2", "http/1.1"}
	plain, secure := Listen(t, s.Address+":80"), tls.NewListener(Listen(t, s.Address+":443"), server.TLSConfig.Clone())
	go func() { _ = server.Serve(plain) }() // both end with Close
	go func() { _ = server.Serve(secure) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Listen listens until the test ends.
func Listen(t testkit.T, address string) net.Listener {
	t.Helper()
	testkit.NeedIsolation(t)
	l, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// Text answers every request with text.
func Text(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

var authority = sync.OnceValue(func() tls.Certificate {
	return issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "infraweaver test authority"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
})

// Certificate returns one for name, from the tests' authority.
func Certificate(name string) tls.Certificate {
	parent := authority()
	return issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}, &parent)
}

func issue(template *x509.Certificate, parent *tls.Certificate) tls.Certificate {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

// must is for what depends on no input.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// AuthorityPEM is the certificate that signs every site's.
func AuthorityPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority().Certificate[0]}))
}

// Trust makes a runner trust the sites, as a company's does its own: by
// variables that name a file in its HOME.
func Trust(r *testkit.Runner) {
	file := r.WriteFile(r.Home+"/company-ca.pem", AuthorityPEM())
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"} {
		r.Env[name] = file
	}
}
