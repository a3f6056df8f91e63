// Package sandbox is the supervisor's side of a sandbox: it starts the init,
// hands it a plan, and runs commands through it. It knows nothing of GitHub,
// git or agents.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/org/infraweaver/internal/fswalk"
	"github.com/org/infraweaver/internal/sandbox/plan"
	"github.com/org/infraweaver/internal/sandbox/wire"
)

// Built is what a sandbox got, where that depends on the machine.
type Built = wire.Built

// Usage is what a whole sandbox has used.
type Usage = wire.Usage

// ErrGone is the error of all that is asked of a sandbox whose init has ended.
var ErrGone = errors.New("the sandbox has ended")

// A Sandbox is a set of namespaces whose commands share a network, /tmp and
// HOME. It is safe for concurrent use.
type Sandbox struct {
	Launcher Launcher
	Built
	// OuterRoot says that commands run as the host's root under another name,
	// for want of id-mapped mounts.
	OuterRoot bool

	init    *initProcess
	scratch string
	user    plan.User
	root    int

	listening sync.Mutex
	listeners []int // on free ports, and not yet given out

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan answer // nil once the init has ended
	ended   chan struct{}
	lastErr string // the init's last word
	close   func() error
}

type answer struct {
	wire.Reply
	fds []int
}

// A Pending is an init that is starting, so that the plan can be made meanwhile.
type Pending struct {
	options Options
	await   func() (*initProcess, error)
	used    bool
}

// Launch starts the init with the first launcher that works. Call Open or Cancel next.
func Launch(o Options) *Pending {
	p := &Pending{options: o, await: sync.OnceValues(func() (*initProcess, error) { return launchFirst(o) })}
	go func() { _, _ = p.await() }() // Open and Cancel get the result
	return p
}

// Cancel ends the init, unless Open was called.
func (p *Pending) Cancel() {
	if init, err := p.await(); err == nil && !p.used {
		p.used = true
		init.dismiss()
	}
}

// Probe says why a launcher does not work here, or returns nil.
func Probe(l Launcher, user plan.User) error {
	init, err := launch(l, Options{User: user})
	if err != nil {
		return withFix(l, err)
	}
	init.dismiss()
	return nil
}

// Open builds the sandbox. The init keeps hold open until it has cleaned up,
// so a lock on that file outlasts a supervisor that is killed.
func (p *Pending) Open(design plan.Plan, hold *os.File) (*Sandbox, error) {
	init, err := p.await()
	if err != nil {
		return nil, err
	}
	p.used = true
	design.User = p.options.User
	s, noRemap, err := build(init, design, hold)
	if !noRemap || design.User.UID != plan.StandIn {
		return s, err
	}
	again, launchErr := launch(Userns, p.options)
	if launchErr != nil {
		return nil, fmt.Errorf("the workspace belongs to root, and the command must not. That takes an id-mapped mount (%w) "+
			"or a user namespace (%w); give the workspace to another user", err, launchErr)
	}
	again.launcher = init.launcher
	s, _, err = build(again, design, hold)
	return s, err
}

func build(init *initProcess, design plan.Plan, hold *os.File) (s *Sandbox, noRemap bool, err error) {
	design.OuterRoot = init.outerRoot
	s = &Sandbox{
		Launcher: init.launcher, OuterRoot: init.outerRoot,
		init: init, scratch: design.Scratch, user: design.User, root: -1,
		waiting: map[uint64]chan answer{}, ended: make(chan struct{}),
	}
	s.close = sync.OnceValue(s.shutDown)
	go s.receive()
	a, err := s.ask(wire.Request{Op: wire.Build, Plan: design, Listeners: usualListeners}, int(hold.Fd()))
	if err != nil {
		return nil, a.NoRemap, errors.Join(fmt.Errorf("build the sandbox: %w", err), s.Close())
	}
	s.Built, s.root, s.listeners = a.Built, a.fds[0], a.fds[1:]
	return s, false, nil
}

func (s *Sandbox) receive() {
	for {
		reply, fds, err := s.init.conn.Receive()
		s.mu.Lock()
		switch {
		case err != nil:
			for _, waiter := range s.waiting {
				close(waiter)
			}
			s.waiting = nil
			s.mu.Unlock()
			close(s.ended)
			return
		case s.waiting[reply.ID] != nil:
			s.waiting[reply.ID] <- answer{reply, fds}
		default:
			s.lastErr = reply.Err
		}
		s.mu.Unlock()
	}
}

// An exchange is a request whose replies are awaited.
type exchange struct {
	sandbox *Sandbox
	id      uint64
	answers chan answer
}

func (s *Sandbox) send(r wire.Request, fds ...int) (exchange, error) {
	s.mu.Lock()
	if s.waiting == nil {
		s.mu.Unlock()
		return exchange{}, ErrGone
	}
	s.lastID++
	e := exchange{s, s.lastID, make(chan answer, 2)}
	s.waiting[e.id] = e.answers
	s.mu.Unlock()
	r.ID = e.id
	if err := s.init.conn.Send(r, fds...); err != nil {
		e.forget()
		return exchange{}, fmt.Errorf("%w: %w", ErrGone, err)
	}
	return e, nil
}

func (e exchange) next() (answer, error) {
	a, ok := <-e.answers
	switch {
	case !ok:
		return a, ErrGone
	case a.Err != "":
		return a, errors.New(a.Err)
	}
	return a, nil
}

func (e exchange) forget() {
	e.sandbox.mu.Lock()
	defer e.sandbox.mu.Unlock()
	delete(e.sandbox.waiting, e.id)
}

func (s *Sandbox) ask(r wire.Request, fds ...int) (answer, error) {
	e, err := s.send(r, fds...)
	if err != nil {
		return answer{}, err
	}
	defer e.forget()
	return e.next()
}

// Usage returns what the sandbox has used so far.
func (s *Sandbox) Usage() (Usage, error) {
	a, err := s.ask(wire.Request{Op: wire.Measure})
	return a.Usage, err
}

// ReadFile reads a regular file by its absolute path inside, as fswalk.ReadFile
// does. It reads with the supervisor's rights, so the path must be one of ours.
func (s *Sandbox) ReadFile(path string, limit int64) ([]byte, error) {
	return fswalk.ReadFile(s.root, "."+path, limit)
}

// Close kills every command, and returns when the init has removed all that it made.
func (s *Sandbox) Close() error { return s.close() }

func (s *Sandbox) shutDown() error {
	if s.root >= 0 {
		s.listening.Lock()
		wire.CloseAll(append(s.listeners, s.root))
		s.listeners = nil
		s.listening.Unlock()
	}
	s.init.conn.CloseWrite()
	<-s.ended
	s.init.dismiss()
	if s.lastErr != "" {
		return fmt.Errorf("clean up the sandbox: %s", s.lastErr)
	}
	return nil
}
