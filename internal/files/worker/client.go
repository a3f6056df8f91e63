package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"
)

const (
	// fileWorkers is how many operations run at once, beside a search.
	fileWorkers = 4
	// callTimeout ends a worker that a file system has left waiting.
	callTimeout = 2 * time.Minute
)

// Start starts a worker, and returns its stdin and stdout. Close ends it, and
// makes reads and writes fail; so does the worker's death.
type Start func() (io.ReadWriteCloser, error)

// Client starts workers when they are needed, and replaces those that fail.
// The others end with the sandbox. It is safe for concurrent use.
type Client struct {
	files, index *pool
}

// NewClient returns a client that has started nothing yet.
func NewClient(start Start) *Client {
	return &Client{files: newPool(start, fileWorkers), index: newPool(start, 1)}
}

type pool struct {
	start Start
	slots chan struct{}

	mu   sync.Mutex
	idle []io.ReadWriteCloser
}

func newPool(start Start, size int) *pool {
	return &pool{start: start, slots: make(chan struct{}, size)}
}

func (p *pool) take() (w io.ReadWriteCloser, fresh bool, err error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		w, p.idle = p.idle[n-1], p.idle[:n-1]
	}
	p.mu.Unlock()
	if w != nil {
		return w, false, nil
	}
	w, err = p.start()
	return w, true, err
}

func (p *pool) put(w io.ReadWriteCloser) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// errUnsent means that a worker never got the request, so another may have it.
var errUnsent = errors.New("it took no request")

func call[R, A any](ctx context.Context, p *pool, t tag, args A, allowed Filter) (result R, err error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("gave up after %v", callTimeout))
	defer cancel()
	for {
		w, fresh, err := p.take()
		if err != nil {
			return result, fmt.Errorf("start the file worker: %w", err)
		}
		keep := context.AfterFunc(ctx, func() { w.Close() })
		result, err = exchange[R](w, t, args, allowed)
		_, failed := errors.AsType[*Failure](err)
		alive := keep()
		if err == nil || failed {
			if alive {
				p.put(w)
			}
			return result, err
		}
		if !alive {
			return result, context.Cause(ctx)
		}
		w.Close()
		if fresh || !errors.Is(err, errUnsent) {
			return result, fmt.Errorf("the file worker stopped, perhaps at the sandbox's memory or process limit (%w); "+
				"the next call starts a new one", err)
		}
	}
}

func exchange[R, A any](w io.ReadWriter, t tag, args A, allowed Filter) (result R, err error) {
	if err := send(w, t, request[A]{args, allowed != nil}); err != nil {
		return result, errUnsent
	}
	limit := uint32(maxReply)
	if t == tagLoad || t == tagRewrite {
		limit = maxFrame
	}
	for {
		reply, body, err := receive(w, limit)
		switch {
		case err != nil:
			return result, err
		case reply == tagResult:
			err := json.Unmarshal(body, &result)
			return result, err
		case reply == tagFailure:
			return result, decodeFailure(body)
		case reply != tagQuestion || allowed == nil:
			return result, fmt.Errorf("unexpected message %d", reply)
		}
		var path string
		if err := json.Unmarshal(body, &path); err != nil {
			return result, err
		}
		if err := send(w, tagAnswer, allowed(path)); err != nil {
			return result, err
		}
	}
}

func decodeFailure(body []byte) error {
	var f Failure
	if err := json.Unmarshal(body, &f); err != nil {
		return err
	}
	if len(body) > 16<<10 {
		f.Message = "failed, with a message too long to show" // cutting it could divide a secret
	}
	return &f
}

// Is lets errors.Is find fs.ErrNotExist.
func (f *Failure) Is(target error) bool { return f.NotExist && target == fs.ErrNotExist }
