package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"
)

const (
	// patience bounds all that is sent for one run, waits included.
	patience       = 2 * time.Minute
	requestTimeout = 15 * time.Second
	maxAttempts    = 6
	maxAnswer      = 64 << 10

	// suppressEmbeds stops Discord from fetching the links in a message, which
	// would carry whatever the text's author put into them to any host.
	suppressEmbeds = 1 << 2
)

// Secrets returns what must be redacted for a webhook: its URL, and the token that ends its path.
func Secrets(webhook string) []string {
	u, err := url.Parse(webhook)
	if err != nil || len(path.Base(u.Path)) < 8 {
		return []string{webhook}
	}
	return []string{webhook, path.Base(u.Path)}
}

type message struct {
	Content         string `json:"content"`
	Flags           int    `json:"flags"`
	AllowedMentions struct {
		Parse [0]string `json:"parse"` // none of @everyone, roles and users
	} `json:"allowed_mentions"`
}

// Send posts messages in order, and stops at the first that fails. Its error
// never holds the URL, but may quote the server.
func Send(ctx context.Context, webhook string, messages []string) error {
	u, err := url.Parse(webhook)
	if err != nil {
		return errors.New("the webhook is not a URL")
	}
	// Without wait, Discord may drop a message and report success.
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := sender{url: u.String(), client: http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for i, content := range messages {
		if err := s.deliver(ctx, content); err != nil {
			return fmt.Errorf("message %d of %d: %w", i+1, len(messages), err)
		}
	}
	return nil
}

type sender struct {
	url    string
	client http.Client
	pause  time.Duration // what Discord asks for before the next request
}

// deliver tries again only after a 429. After any other failure the message
// may have arrived, and would then be there twice.
func (s *sender) deliver(ctx context.Context, content string) error {
	body, err := json.Marshal(message{Content: content, Flags: suppressEmbeds})
	if err != nil {
		return err
	}
	for range maxAttempts {
		if err := wait(ctx, s.pause); err != nil {
			return err
		}
		if limited, err := s.post(ctx, body); !limited {
			return err
		}
	}
	return fmt.Errorf("still rate-limited after %d attempts", maxAttempts)
}

type refusal struct {
	Message    string      `json:"message"`
	RetryAfter json.Number `json:"retry_after"`
}

func (s *sender) post(ctx context.Context, body []byte) (limited bool, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(body))
	if err != nil {
		return false, withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "infraweaver")
	resp, err := s.client.Do(req)
	if err != nil {
		return false, withoutURL(err)
	}
	defer resp.Body.Close()
	var r refusal
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&r) // a proxy's error page is no JSON

	s.pause = 0
	switch {
	case resp.StatusCode == http.StatusTooManyRequests:
		s.pause = firstDuration(r.RetryAfter.String(), resp.Header.Get("Retry-After"))
		return true, nil
	case resp.StatusCode/100 != 2:
		return false, r.explain(resp.StatusCode)
	case resp.Header.Get("X-RateLimit-Remaining") == "0":
		s.pause = firstDuration(resp.Header.Get("X-RateLimit-Reset-After"))
	}
	return false, nil
}

func (r refusal) explain(status int) error {
	text := fmt.Sprintf("the answer was %d %s", status, http.StatusText(status))
	if r.Message != "" && len(r.Message) <= 300 {
		text += fmt.Sprintf(" (%q)", r.Message)
	}
	if status == http.StatusUnauthorized || status == http.StatusNotFound {
		text += "; copy the webhook's URL again from the channel's settings"
	}
	return errors.New(text)
}

// firstDuration reads the first text that is a number of seconds. With none, it is one second.
func firstDuration(texts ...string) time.Duration {
	for _, text := range texts {
		if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
			return time.Duration(min(seconds, 1e6) * float64(time.Second))
		}
	}
	return time.Second
}

func wait(ctx context.Context, pause time.Duration) error {
	if deadline, _ := ctx.Deadline(); pause > 0 && pause > time.Until(deadline) {
		return fmt.Errorf("the rate limit asks for a wait of %v, which is too long", pause.Round(time.Second))
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
