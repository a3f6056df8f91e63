package push

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/org/infraweaver/internal/github/api"
	"github.com/org/infraweaver/internal/github/marker"
)

// Commit adds the change to a pull request's branch, and returns the new commit.
func (p Pusher) Commit(ctx context.Context, pull *api.Pull, change Change) (string, error) {
	switch {
	case !pull.Open:
		return "", errors.New("the pull request is closed")
	case pull.HeadRef == pull.DefaultBranch:
		return "", errors.New("the pull request's branch is the default branch")
	}
	if tip, err := p.tip(ctx, pull.HeadRef); err != nil {
		return "", err
	} else if tip != change.Parent {
		return "", errors.New("the branch has moved during the run; ask again")
	}
	tree, err := p.writeTree(ctx, change)
	if err != nil {
		return "", err
	}
	commit, err := p.writeCommit(ctx, change.Message, tree, change.Parent)
	if err == nil {
		err = p.advance(ctx, pull.HeadRef, commit, true)
	}
	if err != nil {
		return "", err
	}
	return commit, nil
}

// A Proposal is a pull request to open.
type Proposal struct {
	Owner       marker.Owner
	Number      int    // of the issue or pull request that asked, or 0
	Base        string // a branch
	Title, Body string
}

// Branch is the same on every run of one job for one issue.
func (o Proposal) Branch() string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(o.Owner.Job))
	if o.Number != 0 {
		name = fmt.Sprintf("%d-%s", o.Number, name)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", o.Owner, o.Base))
	return fmt.Sprintf("infraweaver/%s-%x", name, sum[:4])
}

// Propose puts the change on the proposal's own branch, and opens or updates its pull request.
func (p Pusher) Propose(ctx context.Context, o Proposal, change Change) (commit, url string, err error) {
	if commit, err = p.replace(ctx, o.Branch(), change); err != nil {
		return "", "", err
	}
	pull, err := p.open(ctx, o)
	if api.Status(err) == http.StatusForbidden {
		err = fmt.Errorf("%w, and the repository's settings must allow GitHub Actions to create pull requests", err)
	}
	if err != nil {
		return commit, "", fmt.Errorf("the branch %s has the change, but no pull request: %w", o.Branch(), err)
	}
	return commit, pull.GetHTMLURL(), nil
}

// replace makes the branch's tree that of the change, by a commit on top of an earlier run's.
func (p Pusher) replace(ctx context.Context, branch string, change Change) (string, error) {
	tip, err := p.tip(ctx, branch)
	parents := []string{change.Parent}
	if err == nil && tip != "" {
		parents, err = p.onTopOf(ctx, branch, tip, change.Parent)
	}
	if err != nil {
		return "", err
	}
	tree, err := p.writeTree(ctx, change)
	if err != nil {
		return "", err
	}
	if parents[0] == tip && len(parents) == 1 {
		if old, err := p.treeOf(ctx, tip); err != nil || old == tree {
			return tip, err
		}
	}
	commit, err := p.writeCommit(ctx, change.Message, tree, parents...)
	if err != nil {
		return "", err
	}
	return commit, p.advance(ctx, branch, commit, tip != "")
}

// onTopOf returns the parents that make a commit a fast-forward of tip and a descendant of base.
func (p Pusher) onTopOf(ctx context.Context, branch, tip, base string) ([]string, error) {
	comparison, err := p.Compare(ctx, base, tip)
	if err != nil {
		return nil, err
	}
	for _, commit := range comparison.Commits {
		if ours, err := p.IsSelf(ctx, api.AuthorOf(commit.Author)); err != nil {
			return nil, err
		} else if !ours {
			return nil, fmt.Errorf("the branch %s has someone else's commit %.7s, which an update would undo; merge or delete the branch", branch, commit.GetSHA())
		}
	}
	switch comparison.GetStatus() {
	case "behind":
		return []string{base}, nil
	case "diverged":
		return []string{tip, base}, nil
	}
	return []string{tip}, nil
}

func (p Pusher) open(ctx context.Context, o Proposal) (*github.PullRequest, error) {
	m := marker.Marker{Owner: o.Owner, Key: "proposal"}
	body := m.Stamp(o.Body)
	find := func() (*github.PullRequest, bool, error) {
		pulls, err := api.Do(ctx, p.Client, api.PullRequestsWrite, func() ([]*github.PullRequest, *github.Response, error) {
			return p.REST.PullRequests.List(ctx, p.Owner, p.Repo, &github.PullRequestListOptions{State: "open", Head: p.Owner + ":" + o.Branch()})
		})
		for _, pull := range pulls {
			if pull.GetHead().GetRef() == o.Branch() { // a filter that is not understood is ignored
				return pull, true, nil
			}
		}
		return nil, false, err
	}
	pull, found, err := find()
	if err != nil {
		return nil, err
	}
	if !found {
		return api.Create(ctx, p.Client, api.PullRequestsWrite, func() (*github.PullRequest, *github.Response, error) {
			return p.REST.PullRequests.Create(ctx, p.Owner, p.Repo, github.CreatePullRequest{Title: &o.Title, Body: &body, Head: o.Branch(), Base: o.Base})
		}, find)
	}
	if ours, err := p.Wrote(ctx, api.AuthorOf(pull.User), pull.GetBody(), m); err != nil || !ours {
		return pull, err
	}
	return api.Do(ctx, p.Client, api.PullRequestsWrite, func() (*github.PullRequest, *github.Response, error) {
		return p.REST.PullRequests.Edit(ctx, p.Owner, p.Repo, pull.GetNumber(), &github.PullRequest{Title: &o.Title, Body: &body})
	})
}
