package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/github/api"
	"github.com/org/infraweaver/internal/github/marker"
)

type resolution struct {
	resolved bool
	err      error
}

// Resolve replies in one of our open threads and resolves it. If GitHub refuses that, it only replies.
func (r *Reviewer) Resolve(ctx context.Context, id, reply string) (resolved bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, ok := r.tried[id]; ok {
		return earlier.resolved, earlier.err
	}
	at := slices.IndexFunc(r.threads, func(t thread) bool { return t.ID == id })
	if at < 0 {
		return false, fmt.Errorf("%q is none of your open threads; pr_context lists them", id)
	}
	if resolved, err = r.resolve(ctx, r.threads[at], strings.TrimSpace(reply)); resolved {
		r.threads = slices.Delete(r.threads, at, at+1)
	}
	if r.tried == nil {
		r.tried = map[string]resolution{}
	}
	r.tried[id] = resolution{resolved, err}
	return resolved, err
}

func (r *Reviewer) resolve(ctx context.Context, t thread, reply string) (resolved bool, err error) {
	c := r.Client
	_, err = api.Query[struct{}](ctx, c, api.ContentsWrite, `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }`, struct {
		ID string `json:"id"`
	}{t.ID})
	switch resolved = err == nil; {
	case api.Refused(err):
		r.Warn("A thread gets a reply but stays open: %v", err)
		reply = cmp.Or(reply, fmt.Sprintf("Addressed as of %.7s.", r.Pull.Head))
	case err != nil || reply == "":
		return resolved, err
	}
	m := marker.Marker{Owner: r.Owner, Key: "resolved-" + t.ID} // a thread that stays open is not told again on every push
	_, replied, err := c.FindReply(ctx, r.Pull.Number, m)
	if err == nil && !replied {
		_, err = c.Reply(ctx, r.Pull.Number, t.root, m, r.Clean.Markdown(reply, textLimit))
	}
	return resolved, err
}
