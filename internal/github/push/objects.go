package push

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"

	"github.com/org/infraweaver/internal/github/api"
)

// Text goes inside the tree's request, since GitHub allows only 80 writes a minute.
const (
	maxInline = 64 << 10
	batchSize = 100
)

// A Change is vetted files on top of a commit.
type Change struct {
	Parent  string
	Files   []File
	Message string
}

// A Pusher writes to one repository.
type Pusher struct{ *api.Client }

func (p Pusher) treeOf(ctx context.Context, commit string) (string, error) {
	found, err := api.Do(ctx, p.Client, api.ContentsRead, func() (*github.Commit, *github.Response, error) {
		return p.REST.Git.GetCommit(ctx, p.Owner, p.Repo, commit)
	})
	return found.GetTree().GetSHA(), err
}

// writeTree returns the parent's tree with the files changed.
func (p Pusher) writeTree(ctx context.Context, change Change) (string, error) {
	tree, err := p.treeOf(ctx, change.Parent)
	if err != nil {
		return "", err
	}
	for _, batch := range batches(change.Files) {
		entries := make([]*github.TreeEntry, len(batch))
		for i, f := range batch {
			if entries[i], err = p.entry(ctx, f); err != nil {
				return "", err
			}
		}
		made, err := api.Do(ctx, p.Client, api.ContentsWrite, func() (*github.Tree, *github.Response, error) {
			return p.REST.Git.CreateTree(ctx, p.Owner, p.Repo, tree, entries)
		})
		if err != nil {
			return "", err
		}
		tree = made.GetSHA()
	}
	return tree, nil
}

// batches puts deletions first and apart, so that a file can take a folder's place and the reverse.
func batches(files []File) [][]File {
	var deleted, written []File
	for _, f := range files {
		if f.Deleted {
			deleted = append(deleted, f)
		} else {
			written = append(written, f)
		}
	}
	return slices.AppendSeq(slices.Collect(slices.Chunk(deleted, batchSize)), slices.Chunk(written, batchSize))
}

func (p Pusher) entry(ctx context.Context, f File) (*github.TreeEntry, error) {
	entry := &github.TreeEntry{Path: &f.Path, Mode: &f.Mode, Type: new("blob")}
	switch {
	case f.Deleted:
	case len(f.Content) > 0 && len(f.Content) <= maxInline && utf8.Valid(f.Content) && !bytes.ContainsAny(f.Content, "\x00\r"):
		entry.Content = new(string(f.Content))
	default:
		blob, err := api.Do(ctx, p.Client, api.ContentsWrite, func() (*github.Blob, *github.Response, error) {
			return p.REST.Git.CreateBlob(ctx, p.Owner, p.Repo, github.Blob{Content: base64.StdEncoding.EncodeToString(f.Content), Encoding: new("base64")})
		})
		if err != nil {
			return nil, err
		}
		entry.SHA = new(blob.GetSHA())
	}
	return entry, nil
}

func (p Pusher) writeCommit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	commit := github.Commit{Message: &message, Tree: &github.Tree{SHA: &tree}}
	for _, parent := range parents {
		commit.Parents = append(commit.Parents, &github.Commit{SHA: &parent})
	}
	made, err := api.Do(ctx, p.Client, api.ContentsWrite, func() (*github.Commit, *github.Response, error) {
		return p.REST.Git.CreateCommit(ctx, p.Owner, p.Repo, commit, nil)
	})
	return made.GetSHA(), err
}

// tip returns "" if there is no such branch.
func (p Pusher) tip(ctx context.Context, branch string) (string, error) {
	ref, err := api.Do(ctx, p.Client, api.ContentsRead, func() (*github.Reference, *github.Response, error) {
		return p.REST.Git.GetRef(ctx, p.Owner, p.Repo, "refs/heads/"+branch)
	})
	if api.Status(err) == http.StatusNotFound {
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}

// advance fast-forwards a branch, or makes it.
func (p Pusher) advance(ctx context.Context, branch, commit string, exists bool) error {
	_, err := api.Create(ctx, p.Client, api.ContentsWrite, func() (*github.Reference, *github.Response, error) {
		if exists {
			return p.REST.Git.UpdateRef(ctx, p.Owner, p.Repo, "refs/heads/"+branch, github.UpdateRef{SHA: commit, Force: new(false)})
		}
		return p.REST.Git.CreateRef(ctx, p.Owner, p.Repo, github.CreateRef{Ref: "refs/heads/" + branch, SHA: commit})
	}, func() (*github.Reference, bool, error) {
		tip, err := p.tip(ctx, branch)
		return nil, tip == commit, err
	})
	return err
}
