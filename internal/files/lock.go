package files

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const lockTimeout = 30 * time.Second

// locks serialises the writes to each file, by its real path.
type locks struct {
	patience time.Duration

	mu    sync.Mutex
	inUse map[string]*lock
}

type lock struct {
	held  chan struct{}
	users int // the holder and those who wait
}

func (l *locks) take(ctx context.Context, path string) (release func(), err error) {
	entry := l.join(path)
	select {
	case entry.held <- struct{}{}:
		return func() { <-entry.held; l.leave(path) }, nil
	case <-time.After(l.patience):
		err = fmt.Errorf("other calls kept writing to it for %v; nothing was changed, so try again", l.patience)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.leave(path)
	return nil, err
}

func (l *locks) join(path string) *lock {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inUse == nil {
		l.inUse = map[string]*lock{}
	}
	if l.inUse[path] == nil {
		l.inUse[path] = &lock{held: make(chan struct{}, 1)}
	}
	l.inUse[path].users++
	return l.inUse[path]
}

func (l *locks) leave(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inUse[path].users--; l.inUse[path].users == 0 {
		delete(l.inUse, path)
	}
}
