package job

import (
	"context"
	"fmt"

	"github.com/org/infraweaver/internal/github/review"
	"github.com/org/infraweaver/internal/tools"
)

// githubTools are those that the event and publish permit.
func (j *job) githubTools() (list []tools.Tool) {
	g := j.github
	if !g.admitted || !g.HasSubject() {
		return nil
	}
	list = append(list, j.contextTool())
	if g.HasComment() {
		list = append(list, j.progressTool())
	}
	if g.Reviewer != nil {
		list = append(list, reviewTool(g.Reviewer), resolveTool(g.Reviewer))
	}
	return list
}

func (j *job) contextTool() tools.Tool {
	return tools.Def[struct{}]{
		Name:        "pr_context",
		Description: "The title, body, discussion and diff of the pull request or issue, all untrusted; in a review, also your unresolved threads and what is new.",
		Run: func(ctx context.Context, _ *tools.Call, _ struct{}) (tools.Reply, error) {
			d, err := j.github.Digest(ctx)
			if err != nil {
				return tools.Reply{}, err
			}
			return tools.Reply{Text: d.String(), Data: d}, nil
		},
	}.Tool()
}

type progressArgs struct {
	Text string `json:"text" jsonschema:"a few lines of Markdown; they replace the earlier ones"`
}

func (j *job) progressTool() tools.Tool {
	return tools.Def[progressArgs]{
		Name:        "progress",
		Description: "Show what you are doing in the run's comment on GitHub, until the result replaces it.",
		Run: func(_ context.Context, _ *tools.Call, args progressArgs) (tools.Reply, error) {
			j.github.Progress(args.Text)
			return tools.Reply{Text: "Noted."}, nil
		},
	}.Tool()
}

func reviewTool(r *review.Reviewer) tools.Tool {
	return tools.Def[review.Draft]{
		Name:        "review",
		Description: "Give your review of the pull request. It is submitted when the run ends, and a later call replaces it whole. The result names the comments that miss the diff.",
		Refine: func(_ *tools.Session, schema tools.Schema) {
			schema.Arg("verdict").Choices(string(review.Approve), string(review.RequestChanges), string(review.Remark))
		},
		Run: func(_ context.Context, _ *tools.Call, draft review.Draft) (tools.Reply, error) {
			receipt, err := r.Record(draft)
			text := fmt.Sprintf("Recorded, with %d inline comments; %d more repeat an open thread and are left out.", receipt.Inline, receipt.Repeated)
			for _, miss := range receipt.Missed {
				text += fmt.Sprintf("\n%s:%d goes into the body: %s.", miss.Path, miss.Line, miss.Reason)
			}
			return tools.Reply{Text: text, Data: receipt}, err
		},
	}.Tool()
}

type resolveArgs struct {
	ThreadID string `json:"thread_id"`
	Reply    string `json:"reply,omitempty" jsonschema:"posted in the thread"`
}

type resolveResult struct {
	Resolved bool   `json:"resolved"`
	Text     string `json:"text"`
}

func resolveTool(r *review.Reviewer) tools.Tool {
	return tools.Def[resolveArgs]{
		Name:        "resolve_thread",
		Description: "Resolve one of your own review threads, once the code has addressed it.",
		Run: func(ctx context.Context, _ *tools.Call, args resolveArgs) (tools.Reply, error) {
			resolved, err := r.Resolve(ctx, args.ThreadID, args.Reply)
			text := "Resolved."
			if !resolved {
				text = "The thread has a reply but stays open, since GitHub does not let this job resolve it."
			}
			return tools.Reply{Text: text, Data: resolveResult{resolved, text}}, err
		},
	}.Tool()
}
