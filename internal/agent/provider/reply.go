package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// maxEvent bounds what is kept of one event or one whole reply.
const maxEvent = 8 << 20

// Tokens is what one reply or a whole run used. Input includes Cached.
type Tokens struct{ Input, Cached, Output int64 }

// Total is what counts against token-budget.
func (t Tokens) Total() int64 { return t.Input + t.Output }

// reply reads a body as it streams by: server-sent events, or one JSON value.
// The three APIs' field names do not clash, so one reader serves them all.
type reply struct {
	pending []byte
	whole   bool // The body is JSON, not events.
	skip    bool // The pending event outgrew maxEvent.
	size    int64

	tokens   Tokens
	finished bool
	problem  string
	badKey   bool
}

func (r *reply) Write(p []byte) (int, error) {
	if r.size == 0 && len(p) > 0 {
		r.whole = p[0] == '{' || p[0] == '['
	}
	r.size += int64(len(p))
	for piece := range bytes.Lines(p) {
		if r.skip = r.skip || len(r.pending)+len(piece) > maxEvent; !r.skip {
			r.pending = append(r.pending, piece...)
		}
		if !r.whole && piece[len(piece)-1] == '\n' {
			r.flush()
		}
	}
	return len(p), nil
}

func (r *reply) flush() {
	data := bytes.TrimSpace(bytes.TrimPrefix(r.pending, []byte("data:")))
	var events []event
	switch {
	case r.skip:
	case bytes.HasPrefix(data, []byte("{")):
		events = make([]event, 1)
		_ = json.Unmarshal(data, &events[0]) // A field of another type is left empty; the rest still counts.
	case bytes.HasPrefix(data, []byte("[")):
		_ = json.Unmarshal(data, &events)
	}
	for _, e := range events {
		r.note(e)
	}
	r.pending, r.skip = r.pending[:0], false
}

type event struct {
	Type          string
	Usage         *usage
	UsageMetadata *usage
	Message       struct{ Usage *usage }
	Response      struct {
		Usage *usage
		Error apiError
	}
	Candidates     []struct{ FinishReason string }
	PromptFeedback struct{ BlockReason string }
	Error          apiError
}

type apiError struct {
	Message string
	Details []struct{ Reason string }
}

type usage struct {
	// Anthropic counts cached input apart; OpenAI within InputTokens.
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	CacheWrite   int64 `json:"cache_creation_input_tokens"`
	CacheRead    int64 `json:"cache_read_input_tokens"`
	Details      struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"input_tokens_details"`

	PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64
}

func (r *reply) note(e event) {
	// Counts are running totals, and an event may repeat only some of them.
	if u := cmp.Or(e.Usage, e.UsageMetadata, e.Message.Usage, e.Response.Usage); u != nil {
		r.tokens.Input = max(r.tokens.Input, sum(u.InputTokens, u.CacheWrite, u.CacheRead, u.PromptTokenCount))
		r.tokens.Cached = max(r.tokens.Cached, sum(u.CacheRead, u.Details.Cached, u.CachedContentTokenCount))
		r.tokens.Output = max(r.tokens.Output, sum(u.OutputTokens, u.CandidatesTokenCount, u.ThoughtsTokenCount))
		r.finished = r.finished || r.whole
	}
	switch e.Type {
	case "message_stop", "response.completed", "response.incomplete":
		r.finished = true
	}
	for _, c := range e.Candidates {
		r.finished = r.finished || c.FinishReason != ""
	}
	r.finished = r.finished || e.PromptFeedback.BlockReason != ""
	r.problem = cmp.Or(e.Error.Message, e.Response.Error.Message, r.problem)
	for _, d := range e.Error.Details {
		r.badKey = r.badKey || d.Reason == "API_KEY_INVALID" // Gemini says so with a 400.
	}
}

// sum ignores counts that no real reply has, so that none can wind the meter back.
func sum(counts ...int64) (total int64) {
	for _, n := range counts {
		total += min(max(n, 0), 1<<32)
	}
	return total
}
