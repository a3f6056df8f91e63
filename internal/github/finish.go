package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/github/api"
	"github.com/org/infraweaver/internal/github/push"
	"github.com/org/infraweaver/internal/github/review"
)

// The conclusions that are worded differently from a failure.
const (
	success   = "success"
	timedOut  = "timed-out"
	cancelled = "cancelled"
)

// lastWords is the time for the comment of a cancelled run. The runner allows 7.5 s, and the command takes up to 2.
const lastWords = 4 * time.Second

// An Outcome is how the run ended. All its texts are untrusted.
type Outcome struct {
	Conclusion string // as the output words it
	ExitCode   int
	Errors     []string // what went wrong, unless it is only the exit status
	Result     string
	FromAgent  bool // Result is a model's answer, and not a command's log

	Files    []push.File
	FilesErr error    // why the change cannot be pushed, if that is known already
	Messages []string // of the commits that were made inside, oldest first
	Rules    push.Rules
	HasPatch bool
}

// Published is what Finish did, for the outputs.
type Published struct {
	CommentURL, CommitSHA, PullRequestURL, Verdict string

	reviewURL string
	notes     []string // for the comment, before cleaning
}

// Finish publishes what publish lists. The comment comes last, and tells of whatever failed.
func (r *Run) Finish(ctx context.Context, o Outcome) (Published, error) {
	var p Published
	err := errors.Join(r.submitReview(ctx, o, &p), r.push(ctx, o, &p))
	if r.comment == nil {
		return p, err
	}
	last, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, stop) })()
	if ctx.Err() != nil && err != nil {
		o.Conclusion = cancelled
	}
	var failed error
	if p.CommentURL, failed = r.comment.Finish(last, r.ended(o, p, err)); failed != nil {
		err = errors.Join(err, fmt.Errorf("post the result: %w", failed))
	}
	return p, err
}

func (r *Run) submitReview(ctx context.Context, o Outcome, p *Published) error {
	if r.Reviewer == nil || o.Conclusion == cancelled {
		return nil
	}
	result, err := r.Reviewer.Submit(ctx, o.Conclusion == success)
	p.Verdict, p.reviewURL = string(result.Verdict), result.URL
	switch silent := errors.Is(err, review.ErrNoVerdict); {
	case silent && o.Conclusion != success: // it has failed for a better reason
	case silent && !o.FromAgent && !r.Reviewer.Blocking():
		r.Log.Infof("No review is posted: the script did not call the review tool.")
	case err != nil:
		return fmt.Errorf("publish the review: %w", err)
	case result.Verdict == "":
		r.Log.Infof("The approval is not posted, since the run did not succeed.")
	case result.URL == "":
		r.Log.Infof("The verdict is %s. No review is posted, since it has nothing new.", result.Verdict)
	default:
		r.Log.Infof("Posted the review (%s): %s", result.Verdict, result.URL)
	}
	return nil
}

func (r *Run) push(ctx context.Context, o Outcome, p *Published) error {
	kept := ""
	if o.HasPatch {
		kept = " The patch is kept, in the step's `patch-file` output."
	}
	switch changed := len(o.Files) > 0 || o.FilesErr != nil; {
	case !r.Pushes():
	case o.Conclusion != success:
		p.notes = append(p.notes, "Nothing was pushed, since the run did not succeed."+kept)
	case !changed:
		r.Log.Infof("Nothing to push: no file changed.")
		p.notes = append(p.notes, "No file changed.")
	default:
		if err := r.pushChange(ctx, o, p); err != nil {
			return fmt.Errorf("the change was not published: %w.%s", err, kept)
		}
		r.Log.Infof("Pushed %s", strings.TrimSpace(p.CommitSHA+" "+p.PullRequestURL))
	}
	return nil
}

func (r *Run) pushChange(ctx context.Context, o Outcome, p *Published) (err error) {
	if err := cmp.Or(o.FilesErr, o.Rules.Vet(o.Files)); err != nil {
		return err
	}
	pusher, change := push.Pusher{Client: r.client}, push.Change{Parent: r.clone().Head, Files: o.Files, Message: r.commitMessage(o.Messages)}
	proposal := push.Proposal{Owner: r.owner(), Number: r.number(), Base: cmp.Or(r.clone().Branch, r.event.DefaultBranch)}
	if r.Pull != nil {
		change.Parent, proposal.Base = r.Pull.Head, r.Pull.HeadRef
	}
	switch {
	case r.Pull != nil && r.Pull.Fork: // nor is a fork's code copied to a branch of ours, where it would get the secrets
		return errors.New("the pull request comes from a fork")
	case r.Pull != nil && r.Settings.Publishes(config.PublishCommit):
		p.CommitSHA, err = pusher.Commit(ctx, r.Pull, change)
		return err
	case !r.Settings.Publishes(config.PublishPullRequest):
		return errors.New("`publish: commit` needs a pull request; add `pull-request` to open one")
	case change.Parent == "" || proposal.Base == "":
		return errors.New("the workspace is on no branch that a pull request could be opened against")
	}
	title, _, _ := strings.Cut(change.Message, "\n")
	proposal.Title, proposal.Body = r.clean().Plain(title, 200), r.description(o)
	p.CommitSHA, p.PullRequestURL, err = pusher.Propose(ctx, proposal, change)
	return err
}

func (r *Run) commitMessage(messages []string) string {
	if message := strings.TrimSpace(strings.Join(messages, "\n\n")); message != "" {
		return r.clean().Plain(message, api.TextLimit/4)
	}
	request := cmp.Or(r.Request, "Apply the changes from "+cmp.Or(r.Getenv("GITHUB_WORKFLOW"), "infraweaver"))
	first, _, _ := strings.Cut(request, "\n")
	subject, whole := r.clean().Plain(first, 72), r.clean().Plain(request, api.TextLimit/4)
	if subject == whole {
		return subject
	}
	return subject + "\n\n" + whole
}
