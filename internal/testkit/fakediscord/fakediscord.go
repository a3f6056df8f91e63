// Package fakediscord is one Discord webhook at the HTTP level. It refuses
// what Discord refuses, and keeps what a channel would show.
package fakediscord

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf16"

	"github.com/org/infraweaver/internal/testkit"
)

// Token is the made-up secret part of the webhook's URL.
const Token = "webhook-canary-5d1c8e7a40f2"

// A Message is one that arrived in the channel.
type Message struct {
	Content string
	Thread  string
	Pings   bool // a mention in it would notify
	Embeds  bool // Discord would fetch a link in it
}

// An Answer replaces the next request's ordinary one.
type Answer struct {
	Status int
	Header http.Header
	Body   string
	// Blocks is how long the webhook is rate-limited from then on. A request in
	// that time fails the test.
	Blocks time.Duration
}

// RateLimited is Discord's 429, with the wait in its body.
func RateLimited(wait time.Duration) Answer {
	body := fmt.Sprintf(`{"message":"You are being rate limited.","retry_after":%g,"global":false}`, wait.Seconds())
	return Answer{Status: http.StatusTooManyRequests, Body: body, Blocks: wait}
}

// A Server is a channel with one webhook.
type Server struct {
	URL string // the webhook's

	t        testkit.T
	mu       sync.Mutex
	messages []Message
	answers  []Answer
	requests int
	blocked  time.Time
}

// New starts a server, which gives the answers first. It ends with the test.
func New(t testkit.T, answers ...Answer) *Server {
	t.Helper()
	testkit.NeedIsolation(t)
	s := &Server{t: t, answers: answers}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/webhooks/{id}/{token}", s.execute)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/api/webhooks/1234567890/" + Token
	return s
}

// Messages returns what has arrived, oldest first.
func (s *Server) Messages() []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Text returns all that the channel shows.
func (s *Server) Text() string {
	var contents []string
	for _, m := range s.Messages() {
		contents = append(contents, m.Content)
	}
	return strings.Join(contents, "\n")
}

// Requests counts all requests, refused ones too.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) execute(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	if early := time.Until(s.blocked); early > 0 {
		s.t.Errorf("a request came %v before the rate limit ended", early)
	}
	answer := Answer{Status: http.StatusOK, Body: `{"id":"1"}`}
	if len(s.answers) > 0 {
		answer, s.answers = s.answers[0], s.answers[1:]
	}
	if answer.Status == http.StatusOK {
		answer = s.store(r, answer)
	}
	s.blocked = time.Now().Add(answer.Blocks)
	for name, values := range answer.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(answer.Status)
	fmt.Fprint(w, answer.Body)
}

func (s *Server) store(r *http.Request, ok Answer) Answer {
	var body struct {
		Content         string                    `json:"content"`
		Flags           int                       `json:"flags"`
		AllowedMentions *struct{ Parse []string } `json:"allowed_mentions"`
	}
	refuse := func(status, code int, message string) Answer {
		return Answer{Status: status, Body: fmt.Sprintf(`{"message":%q,"code":%d}`, message, code)}
	}
	switch {
	case r.PathValue("token") != Token:
		return refuse(http.StatusUnauthorized, 50027, "Invalid Webhook Token")
	case r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&body) != nil:
		return refuse(http.StatusBadRequest, 50109, "The request body contains invalid JSON.")
	case strings.TrimSpace(body.Content) == "":
		return refuse(http.StatusBadRequest, 50006, "Cannot send an empty message")
	case len(utf16.Encode([]rune(body.Content))) > 2000:
		return refuse(http.StatusBadRequest, 50035, "Invalid Form Body")
	}
	s.messages = append(s.messages, Message{
		Content: body.Content,
		Thread:  r.URL.Query().Get("thread_id"),
		Pings:   body.AllowedMentions == nil || len(body.AllowedMentions.Parse) > 0,
		Embeds:  body.Flags&4 == 0,
	})
	if r.URL.Query().Get("wait") != "true" {
		ok.Status, ok.Body = http.StatusNoContent, ""
	}
	return ok
}
