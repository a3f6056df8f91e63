package trigger

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/org/infraweaver/internal/github/api"
)

// Pin makes sure that pull's head is the commit that the comment was about, since a fork's owner
// can push between the comment and this run. It returns the request without a leading SHA.
func (g Gate) Pin(ctx context.Context, c *api.Client, e *Event, pull *api.Pull, request string) (string, error) {
	named, rest := leadingSHA(request, pull)
	again := fmt.Sprintf("look at the head, and ask again with its full SHA: `%s`", strings.TrimSpace(g.Phrase+" "+pull.Head+" …"))
	switch {
	case !strings.HasPrefix(pull.Head, named):
		return "", fmt.Errorf("the comment names %s, which is not the pull request's head; %s", named, again)
	// A short SHA proves nothing: two commits that share one are easy to make.
	case pull.Fork && named != pull.Head && !unmoved(ctx, c, e, pull):
		return "", fmt.Errorf("nothing proves that the fork's head has not moved since the comment; %s", again)
	}
	return rest, nil
}

func leadingSHA(request string, pull *api.Pull) (sha, rest string) {
	words := strings.Fields(request)
	if len(words) == 0 {
		return "", request
	}
	sha = strings.ToLower(strings.Trim(words[0], "`:,"))
	hex := len(sha) >= 7 && strings.Trim(sha, "0123456789abcdef") == ""
	// "defaced" is a word, and so is a ticket's number where no fork is involved.
	if hex && (api.IsCommitID(sha) || strings.HasPrefix(pull.Head, sha) || pull.Fork && strings.ContainsAny(sha, "0123456789")) {
		return sha, strings.TrimSpace(strings.TrimPrefix(request, words[0]))
	}
	return "", request
}

// unmoved goes by what GitHub recorded. A commit's own dates are its author's to choose.
func unmoved(ctx context.Context, c *api.Client, e *Event, pull *api.Pull) bool {
	if e.Pull != nil && (e.Action != "edited" || e.Reviewed != "") { // an edit's payload has the head of its own time
		return e.Pull.Head == pull.Head && (e.Reviewed == "" || e.Reviewed == pull.Head)
	}
	owner, repo, exists := strings.Cut(pull.HeadRepo, "/")
	if !exists {
		return false
	}
	options := &github.ListRepositoryActivityOptions{Ref: "refs/heads/" + pull.HeadRef, Direction: "desc", PerPage: 1}
	pushes, err := api.Do(ctx, c, api.ContentsRead, func() ([]*github.RepositoryActivity, *github.Response, error) {
		return c.REST.Repositories.ListRepositoryActivities(ctx, owner, repo, options)
	})
	if err != nil || len(pushes) == 0 {
		return false
	}
	last := pushes[0]
	return last.Ref == options.Ref && last.After == pull.Head && last.Timestamp != nil && last.Timestamp.Before(e.Written)
}
