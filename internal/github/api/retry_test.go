package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
)

func TestWaits(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "Date": {now.Format(http.TimeFormat)}}
	for _, c := range []struct {
		status int
		header http.Header
		reset  time.Duration
		waits  []time.Duration
		says   string
	}{
		{502, nil, 0, []time.Duration{time.Second / 2, time.Second, 2 * time.Second}, "502"},
		{403, http.Header{"Retry-After": {"7"}}, 0, slices.Repeat([]time.Duration{7 * time.Second}, 3), "rate limit"},
		{403, spent, time.Minute, slices.Repeat([]time.Duration{61 * time.Second}, 3), "rate limit"},
		{403, spent, time.Hour, nil, "ends in 1h0m1s"},
		{429, nil, 0, []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}, "rate limit"},
		{403, nil, 0, nil, "`contents: write` under `permissions:`"},
		{422, nil, 0, nil, "422"},
	} {
		var waits []time.Duration
		client := &Client{sleep: func(_ context.Context, d time.Duration) error { waits = append(waits, d); return nil }}
		_, err := Do(t.Context(), client, ContentsWrite, func() (int, *github.Response, error) {
			response := &http.Response{StatusCode: c.status, Header: c.header}
			return 0, &github.Response{Response: response, Rate: github.Rate{Reset: github.Timestamp{Time: now.Add(c.reset)}}}, errors.New("no")
		})
		if !slices.Equal(waits, c.waits) || err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%d %v: waited %v, then %v", c.status, c.header, waits, err)
		}
	}
}

func TestCreateIsNotRepeatedInDoubt(t *testing.T) {
	calls, client := 0, &Client{sleep: func(context.Context, time.Duration) error { return nil }}
	_, err := Create(t.Context(), client, Metadata,
		func() (int, *github.Response, error) { calls++; return 0, nil, errors.New("connection reset") },
		func() (int, bool, error) { return 0, false, errors.New("cannot look") })
	if calls != 1 || err == nil {
		t.Errorf("%d calls, then %v", calls, err)
	}
}
