package broker

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/org/infraweaver/internal/egress"
	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const key = "Broker-Canary-2f8e61b0c7"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type rig struct {
	*testing.T
	*Broker
	url  string
	seen chan string // the requests that reached the upstream
}

func newRig(t *testing.T, c Config, handler http.HandlerFunc) *rig {
	testkit.NeedIsolation(t)
	r := &rig{T: t, seen: make(chan string, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		dump, _ := httputil.DumpRequest(req, true)
		r.seen <- string(dump)
		if handler != nil {
			handler(w, req)
		}
	}))
	t.Cleanup(server.Close)
	var err error
	c.Key, c.Router, c.Ledger = key+"\n", egress.NewRouter(func(string) string { return "" }), new(egress.Ledger)
	c.Upstream, err = ParseUpstream(server.URL + "/base/")
	check(t, err)
	r.Broker, err = New(c)
	check(t, err)
	r.url = r.Serve(web.Listen(t, "127.0.0.1:0"))
	t.Cleanup(r.Close)
	return r
}

// request takes "METHOD target" and "Name: value" lines, in all of which KEY is the placeholder.
func (r *rig) request(line, body string, headers ...string) *http.Request {
	fill := strings.NewReplacer("KEY", r.Placeholder).Replace
	method, target, _ := strings.Cut(fill(line), " ")
	req, err := http.NewRequest(method, r.url+target, strings.NewReader(fill(body)))
	check(r.T, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(fill(header), ": ")
		req.Header.Set(name, value)
	}
	return req
}

// do returns all of the reply that the client got, and why it broke off, if it did.
func (r *rig) do(req *http.Request) string {
	reply, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(req)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return fmt.Sprintf("%s %v %s %v %v", reply.Status, reply.Header, body, reply.Trailer, err)
}

const bearer = "Authorization: Bearer KEY"

func TestKeyGoesOnlyIntoHeaders(t *testing.T) {
	r := newRig(t, Config{}, nil)
	req := r.request("POST /KEY?k=KEY", "KEY", "X-Api-Key: KEY", "User-Agent: KEY", "Content-Disposition: KEY")
	req.SetBasicAuth("user", r.Placeholder)
	req.Host = "other.test"
	r.do(req)
	got, err := http.ReadRequest(bufio.NewReader(strings.NewReader(<-r.seen)))
	check(t, err)
	if _, password, _ := got.BasicAuth(); password != key || got.Header.Get("X-Api-Key") != key || got.Host != r.config.Upstream.Target.String() {
		t.Errorf("the upstream %s got %v", got.Host, got.Header)
	}
	body, _ := io.ReadAll(got.Body)
	if rest := fmt.Sprint(got.RequestURI, string(body), got.UserAgent(), got.Header["Content-Disposition"]); strings.Count(rest, r.Placeholder) != 5 {
		t.Errorf("the placeholder did not stay elsewhere: %s", rest)
	}
}

func TestPlaceholderIsDemanded(t *testing.T) {
	r := newRig(t, Config{Headers: []string{"x-api-key"}}, nil)
	for _, header := range []string{"X-Api-Key: guess", bearer} {
		if got := r.do(r.request("GET /", "", header)); !strings.HasPrefix(got, "403") || !strings.Contains(got, "placeholder") || len(r.seen) > 0 {
			t.Errorf("with %s: %s", header, got)
		}
	}
	r = newRig(t, Config{Anonymous: true}, nil)
	if got := r.do(r.request("GET /", "")); !strings.HasPrefix(got, "200") || strings.Contains(<-r.seen, key) {
		t.Errorf("an anonymous request: %s", got)
	}
}

func TestPaths(t *testing.T) {
	r := newRig(t, Config{Prefix: "/v1", Paths: []Rule{{"POST", "/chat"}, {"GET", "/files/**"}, {"*", "/one/*.json"}, {"GET", "/a/b"}}}, nil)
	for line, want := range map[string]string{
		"POST /v1/chat?x=1": "/base/chat?x=1", "POST /v1//files/.././chat": "/base/chat", "GET /v1/files/a%2Fb/": "/base/files/a%2Fb/",
		"PUT /v1/one/a.json": "/base/one/a.json",

		"GET /v1/chat": "", "POST /chat": "", "POST /v1chat": "", "POST /v1/chat/": "", "POST /v1/chat?_method=DELETE": "", "TRACE /v1/one/a.json": "",
		"GET /v1/files/../admin": "", "GET /v1/files/%2e%2E/admin": "", "GET /v1/files/..%2fadmin": "", "GET /v1/files/..;/admin": "",
		"GET /v1/files/%252e%252e/admin": "", "GET /v1/files/..%5cadmin": "", "GET /v1/../base/files/a": "", "GET /v1/files/a%00": "",
		"GET /v1/one/a%2Fb.json": "", "GET /v1/one/a;.json": "", "GET /v1/one/a%3F.json": "", "GET /v1/a%2Fb": "",
	} {
		got := r.do(r.request(line, "", bearer))
		if len(r.seen) > 0 {
			if sent := strings.Fields(<-r.seen)[1]; sent != want {
				t.Errorf("%s was sent as %q, want %q", line, sent, want)
			}
		} else if want != "" || !strings.HasPrefix(got, "403") {
			t.Errorf("%s: %s", line, got)
		}
	}
	for _, header := range []string{"X-HTTP-Method-Override: DELETE", "X-Original-URL: /admin", "Upgrade: websocket"} {
		if got := r.do(r.request("POST /v1/chat", "", bearer, header)); !strings.HasPrefix(got, "403") {
			t.Errorf("with %s: %s", header, got)
		}
	}
}

func FuzzNormalise(f *testing.F) {
	for _, seed := range []string{"/a/../b/", "//a/%2e/b%2Fc;d", "/a/..%2f", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, escaped string) {
		p, err := normalise(escaped)
		if err != nil {
			return
		}
		sent, err := url.PathUnescape(p.escaped)
		if err != nil || sent != p.decoded || strings.TrimSuffix(sent, "/") != strings.TrimSuffix(path.Clean(sent), "/") {
			t.Errorf("%q is sent as %q and judged as %q", escaped, p.escaped, p.decoded)
		}
	})
}

func TestRepliesAreRedacted(t *testing.T) {
	const token = "ghp_" + "abcdefghijklmnopqrstuvwxyz0123456789"
	r := newRig(t, Config{}, func(w http.ResponseWriter, req *http.Request) {
		text := "<" + req.Header.Get("Authorization") + "|" + token + ">"
		w.Header()["Echo"], w.Header()["X-"+key], w.Header()[http.TrailerPrefix+"Late"] = []string{text}, []string{"1"}, []string{text}
		var packed bytes.Buffer
		var packer io.WriteCloser
		switch name := path.Base(req.URL.Path); name {
		case "gzip", "br":
			packer = gzip.NewWriter(&packed)
			w.Header().Set("Content-Encoding", name)
		case "zlib":
			packer = zlib.NewWriter(&packed)
			w.Header().Set("Content-Encoding", "deflate")
		case "flate":
			packer, _ = flate.NewWriter(&packed, 1)
			w.Header().Set("Content-Encoding", "Deflate")
		case "range":
			http.ServeContent(w, req, "", time.Time{}, strings.NewReader(text))
		case "bytewise":
			w.WriteHeader(http.StatusEarlyHints)
			for _, c := range text {
				fmt.Fprintf(w, "%c", c)
				w.(http.Flusher).Flush()
			}
		case "cut":
			fmt.Fprint(w, text[:len(key)])
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
		if packer != nil {
			fmt.Fprint(packer, text)
			_ = packer.Close()
			_, _ = w.Write(packed.Bytes())
		}
	})
	const whole = "] <Bearer ***|" + token + "> map[] <nil>"
	for name, want := range map[string]string{
		"gzip": whole, "zlib": whole, "flate": whole, "range": whole, "bytewise": whole, "br": "502", "cut": "unexpected EOF",
	} {
		got := r.do(r.request("GET /"+name, "", bearer, "Range: bytes=0-22"))
		if !strings.Contains(got, want) || strings.Contains(strings.ToLower(got), "broker-canary") {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := newRig(t, Config{}, nil)
	r := newRig(t, Config{}, func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, other.config.Upstream.String()+"?k="+key, http.StatusTemporaryRedirect)
	})
	if got := r.do(r.request("GET /", "", bearer)); !strings.HasPrefix(got, "307") || strings.Contains(got, key) || len(other.seen) > 0 {
		t.Errorf("got %s", got)
	}
}

// The upstream sends each event only when the client has the one before.
func TestEventsAreNotHeldBack(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		next := make(chan string)
		r := newRig(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
			packer, to := gzip.NewWriter(w), io.Writer(w)
			if compressed {
				w.Header().Set("Content-Encoding", "gzip")
				to = packer
			}
			w.(http.Flusher).Flush()
			for event := range next {
				fmt.Fprint(to, event)
				if compressed {
					_ = packer.Flush()
				}
				w.(http.Flusher).Flush()
			}
		})
		defer close(next)
		reply, err := (&http.Client{Timeout: time.Minute}).Do(r.request("GET /", "", bearer))
		check(t, err)
		defer reply.Body.Close()
		for _, event := range []string{"data: one\n\n", "data: Broker-\n\n"} {
			next <- event
			got := make([]byte, len(event))
			if _, err := io.ReadFull(reply.Body, got); err != nil || string(got) != event {
				t.Fatalf("got %q, %v", got, err)
			}
		}
	}
}

type watcher struct {
	bytes.Buffer
	ended chan string
}

func (w *watcher) End(status int, cause error) {
	w.ended <- fmt.Sprint(status, " ", w.String(), " ", cause != nil)
}

func TestHooks(t *testing.T) {
	ended := make(chan string, 10)
	r := newRig(t, Config{
		Admit: func(_ *http.Request, path string, body []byte) (Call, error) {
			if string(body) != "fine" {
				return nil, errors.New("not at " + path)
			}
			return &watcher{ended: ended}, nil
		},
		Refuse: func(w http.ResponseWriter, status int, reason string) { http.Error(w, "own: "+reason, status) },
	}, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/base/drop" {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, "reply ", key)
	})
	if got := r.do(r.request("POST /a/../b", "bad", bearer)); !strings.Contains(got, "own: Blocked by infraweaver: not at /b") || len(r.seen) > 0 {
		t.Errorf("a refused request: %s", got)
	}
	for target, want := range map[string]string{"/": "200 reply *** false", "/drop": "0  true"} {
		r.do(r.request("POST "+target, "fine", bearer))
		if len(ended) != 1 || !strings.HasSuffix(<-r.seen, "fine") {
			t.Fatalf("%s: ended %d times when the client had the reply", target, len(ended))
		}
		if got := <-ended; got != want {
			t.Errorf("%s ended with %q, want %q", target, got, want)
		}
	}
	if got := r.do(r.request("POST /", strings.Repeat("x", maxBody+1), bearer)); !strings.Contains(got, "larger than 64 MiB") {
		t.Errorf("a huge body: %s", got)
	}
	if r.Close(); r.held.Load() != 0 {
		t.Errorf("%d bytes still count as held", r.held.Load())
	}
}
