package discord

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/fakediscord"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestSendKeepsOrderAndPingsNobody(t *testing.T) {
	channel := fakediscord.New(t)
	if err := Send(t.Context(), channel.URL+"?thread_id=77", []string{"@everyone", "https://example.com"}); err != nil {
		t.Fatal(err)
	}
	want := []fakediscord.Message{{Content: "@everyone", Thread: "77"}, {Content: "https://example.com", Thread: "77"}}
	if got := channel.Messages(); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// The fake fails the test if a request comes too early.
func TestSendWaitsAsAsked(t *testing.T) {
	for name, answer := range map[string]fakediscord.Answer{
		"retry_after": fakediscord.RateLimited(1200 * time.Millisecond),
		"header only": {Status: 429, Header: http.Header{"Retry-After": {"2"}}, Body: "<html>", Blocks: 2 * time.Second},
		"bucket spent": {Status: 200, Blocks: 1200 * time.Millisecond,
			Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset-After": {"1.2"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			channel := fakediscord.New(t, answer)
			if err := Send(t.Context(), channel.URL, []string{"one", "two"}); err != nil || channel.Text() != "one\ntwo" {
				t.Errorf("got %q, %v", channel.Text(), err)
			}
		})
	}
}

func TestSendFailures(t *testing.T) {
	elsewhere := fakediscord.New(t)
	for want, answers := range map[string][]fakediscord.Answer{
		`404 Not Found ("Unknown Webhook"); copy`:       {{Status: 404, Body: `{"message":"Unknown Webhook","code":10015}`}},
		"message 2 of 2: the answer was 502":            {{Status: 200}, {Status: 502, Body: "<html>"}},
		"asks for a wait of 1h0m0s, which is too long":  {fakediscord.RateLimited(time.Hour)},
		"asks for a wait of 277h46m40s, which is too l": {{Status: 429, Body: `{"retry_after":1e300}`}},
		"still rate-limited":                            slices.Repeat([]fakediscord.Answer{fakediscord.RateLimited(0)}, maxAttempts),
		"307":                                           {{Status: 307, Header: http.Header{"Location": {elsewhere.URL}}}},
	} {
		channel := fakediscord.New(t, answers...)
		err := Send(t.Context(), channel.URL, []string{"one", "two"})
		if err == nil || !strings.Contains(err.Error(), want) || channel.Requests() != len(answers) {
			t.Errorf("got %v after %d requests, want %q after %d", err, channel.Requests(), want, len(answers))
		}
	}
	if elsewhere.Requests() > 0 {
		t.Error("a redirect was followed")
	}
}

func TestErrorsDoNotHoldTheURL(t *testing.T) {
	channel := fakediscord.New(t)
	err := Send(t.Context(), strings.Replace(channel.URL, "http:", "https:", 1), []string{"one"})
	if err == nil || strings.Contains(err.Error(), fakediscord.Token) {
		t.Errorf("got %v, want an error without the token", err)
	}
	if got := Secrets(channel.URL + "?thread_id=7"); !slices.Contains(got, fakediscord.Token) {
		t.Errorf("Secrets() = %q, want the token by itself too", got)
	}
}
