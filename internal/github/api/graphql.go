package api

import (
	"context"
	"net/http"

	"github.com/google/go-github/v93/github"
)

// Query runs a GraphQL query, or a mutation that is safe to repeat, and decodes its data into T.
// variables is a struct with JSON tags. An entry in the reply's errors becomes an *Error with the
// status that REST would have given.
func Query[T, V any](ctx context.Context, c *Client, need Permission, query string, variables V) (T, error) {
	body := struct {
		Query     string `json:"query"`
		Variables V      `json:"variables"`
	}{query, variables}
	return Do(ctx, c, need, func() (T, *github.Response, error) {
		var reply struct {
			Data   T
			Errors []struct{ Type, Message string }
		}
		request, err := c.graphql.NewRequest(ctx, http.MethodPost, c.config.GraphQLURL, body)
		if err != nil {
			return reply.Data, nil, err
		}
		response, err := c.graphql.Do(request, &reply)
		if err == nil && len(reply.Errors) > 0 {
			err = &Error{Status: statusOf(reply.Errors[0].Type), Message: reply.Errors[0].Message}
		}
		return reply.Data, response, err
	})
}

func statusOf(errorType string) int {
	switch errorType {
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return http.StatusForbidden
	case "NOT_FOUND":
		return http.StatusNotFound
	case "RATE_LIMITED":
		return http.StatusTooManyRequests
	}
	return http.StatusUnprocessableEntity
}

// Connection is one page of a GraphQL listing.
type Connection[N any] struct {
	Nodes    []N
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// Actor is GraphQL's author; select it as `author { __typename login }`.
type Actor struct {
	Type  string `json:"__typename"`
	Login string
}

// Author converts the actor.
func (a Actor) Author() Author { return Author{Login: a.Login, Bot: a.Type == "Bot"} }

// PullRequestNodes returns every node of one of a pull request's connections, such as "reviews",
// with the given fields.
func PullRequestNodes[N any](ctx context.Context, c *Client, number int, connection, fields string) ([]N, error) {
	query := `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
		repository(owner: $owner, name: $repo) { pullRequest(number: $number) {
			` + connection + `(first: 100, after: $after) { nodes { ` + fields + ` } pageInfo { hasNextPage endCursor } }
		} }
	}`
	variables := struct {
		Owner  string `json:"owner"`
		Repo   string `json:"repo"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	}{Owner: c.Owner, Repo: c.Repo, Number: number}
	var all []N
	for {
		reply, err := Query[struct {
			Repository struct{ PullRequest map[string]Connection[N] }
		}](ctx, c, PullRequestsRead, query, variables)
		if err != nil {
			return nil, err
		}
		page := reply.Repository.PullRequest[connection]
		all = append(all, page.Nodes...)
		if !page.PageInfo.HasNextPage {
			return all, nil
		}
		variables.After = page.PageInfo.EndCursor
	}
}
