package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const (
	attempts     = 4
	firstBackoff = 500 * time.Millisecond
	// limitBackoff is GitHub's advice for a rate limit that names no time.
	limitBackoff = time.Minute
	// longestWait keeps a job from sitting out most of an hour on a paid runner.
	longestWait = 5 * time.Minute
	pageSize    = 100
)

// Call is one request, in the shape of go-github's methods.
type Call[T any] func() (T, *github.Response, error)

// Do makes a call that is safe to repeat, waiting out rate limits and retrying passing failures.
// need is named in the error if the token lacks it.
func Do[T any](ctx context.Context, c *Client, need Permission, call Call[T]) (T, error) {
	return Create(ctx, c, need, call, nil)
}

// Create makes a call that must not take effect twice. When a failure leaves open whether it did,
// find looks for the result, and the call is repeated only if find is sure that there is none.
func Create[T any](ctx context.Context, c *Client, need Permission, call Call[T], find func() (T, bool, error)) (T, error) {
	var none T
	for attempt := 0; ; attempt++ {
		value, response, err := call()
		if err == nil {
			return value, nil
		}
		failure := describe(err, response, need)
		wait, limited := rateLimit(response, failure.Message, attempt)
		switch {
		case limited:
			failure.Wait = wait
		case failure.Status < http.StatusMultipleChoices || failure.Status >= http.StatusInternalServerError:
			wait = firstBackoff << attempt
		default:
			return none, failure
		}
		last := attempt == attempts-1 || wait > longestWait
		if !last {
			if err := c.sleep(ctx, wait); err != nil {
				return none, failure
			}
		}
		if find != nil && !limited {
			if value, found, err := find(); err != nil {
				return none, errors.Join(failure, err)
			} else if found {
				return value, nil
			}
		}
		if last {
			return none, failure
		}
	}
}

// List returns every page of a listing.
func List[T any](ctx context.Context, c *Client, need Permission, page func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for next := 1; next != 0; {
		var response *github.Response
		items, err := Do(ctx, c, need, func() (items []T, _ *github.Response, err error) {
			items, response, err = page(github.ListOptions{Page: next, PerPage: pageSize})
			return items, response, err
		})
		if err != nil {
			return nil, err
		}
		all, next = append(all, items...), response.NextPage
	}
	return all, nil
}

// rateLimit reports whether the request was turned away for its rate, and how long to wait.
func rateLimit(response *github.Response, message string, attempt int) (time.Duration, bool) {
	if response == nil {
		return 0, false
	}
	named := strings.Contains(strings.ToLower(message), "rate limit") // GraphQL says so under a 200
	if !named && response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if response.Header.Get("X-RateLimit-Remaining") == "0" {
		now, err := http.ParseTime(response.Header.Get("Date")) // the reset is by the server's clock
		if err != nil {
			now = time.Now()
		}
		return max(response.Rate.Reset.Sub(now), 0) + time.Second, true
	}
	return limitBackoff << attempt, named || response.StatusCode == http.StatusTooManyRequests
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}
