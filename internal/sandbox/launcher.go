package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/org/infraweaver/internal/sandbox/plan"
	"github.com/org/infraweaver/internal/sandbox/spawn"
	"github.com/org/infraweaver/internal/sandbox/wire"
)

// A Launcher is a way to start the init with the right to create namespaces.
type Launcher string

const (
	Direct Launcher = "direct"
	Sudo   Launcher = "sudo"
	Userns Launcher = "userns"
)

// Options are what has to be known before the init starts.
type Options struct {
	Launchers   []Launcher // to try, in order
	User        plan.User  // see UserFor
	HostNetwork bool
}

// UserFor returns who commands run as, in a workspace of this owner.
func UserFor(uid, gid int) plan.User {
	switch {
	case os.Geteuid() != 0:
		return plan.User{UID: os.Geteuid(), GID: os.Getegid()}
	case uid == 0:
		return plan.User{UID: plan.StandIn, GID: plan.StandIn}
	}
	// Root's group can read what the command must not.
	return plan.User{UID: uid, GID: cmp.Or(gid, uid)}
}

// A Refusal is why a launcher does not work here.
type Refusal struct {
	Launcher Launcher
	Reason   error
}

// NoLauncherError lists the launchers that were tried.
type NoLauncherError []Refusal

func (e NoLauncherError) Error() string {
	var text strings.Builder
	text.WriteString("no sandbox can be created here, so nothing was run")
	for _, r := range e {
		fmt.Fprintf(&text, "\n  %s: %v", r.Launcher, r.Reason)
	}
	return text.String()
}

// An initProcess is an init that has been started, and has no plan yet.
type initProcess struct {
	launcher  Launcher
	outerRoot bool
	conn      *wire.Conn[wire.Request, wire.Reply]
	reap      func()
}

// A search goes through the launchers in order.
type search struct {
	Options
	refusals NoLauncherError
}

// next starts the init with the next launcher that gets that far.
func (s *search) next() (*initProcess, error) {
	defer spawn.DismissUnused()
	for len(s.Launchers) > 0 {
		l := s.Launchers[0]
		s.Launchers = s.Launchers[1:]
		p, err := launch(l, s.Options)
		if err == nil {
			return p, nil
		}
		s.refuse(l, err)
	}
	return nil, s.refusals
}

func (s *search) refuse(l Launcher, reason error) {
	s.refusals = append(s.refusals, Refusal{l, withFix(l, reason)})
}

// Probe says why a launcher does not work here, or returns nil.
func Probe(l Launcher, user plan.User) error {
	init, err := launch(l, Options{User: user})
	if err == nil {
		defer init.dismiss()
		err = init.greeting()
	}
	if err != nil {
		return withFix(l, err)
	}
	return nil
}

// greeting returns why the init cannot use its namespaces, or nil.
func (p *initProcess) greeting() error {
	hello, _, err := p.conn.Receive()
	if err != nil || hello.Err != "" {
		return errors.New(cmp.Or(hello.Err, "the init ended as it started"))
	}
	return nil
}

func launch(l Launcher, o Options) (p *initProcess, err error) {
	ns := spawn.Namespaces{HostNetwork: o.HostNetwork}
	switch l {
	case Direct:
		if !spawn.HasSysAdmin() {
			return nil, errors.New("this process lacks CAP_SYS_ADMIN")
		}
		p, err = startInit(ns)
	case Sudo:
		p, err = startThroughSudo(o.HostNetwork)
	case Userns:
		if ns.KeepIDs = os.Geteuid() != 0; !ns.KeepIDs {
			ns.UIDs, ns.GIDs = rootsMap(o.User.UID, 0, o.User), rootsMap(o.User.GID, os.Getegid(), o.User)
		}
		if p, err = startInit(ns); err == nil {
			p.outerRoot = os.Geteuid() == 0 && o.User.UID == plan.StandIn
		}
	default:
		err = errors.New("there is no such launcher")
	}
	if err != nil {
		return nil, err
	}
	p.launcher = l
	return p, nil
}

// rootsMap is the map of a supervisor that is root. For a workspace of another
// user it stays root inside, and the init changes user as it does elsewhere.
func rootsMap(inner, own int, user plan.User) []syscall.SysProcIDMap {
	if user.UID == plan.StandIn {
		return []syscall.SysProcIDMap{{ContainerID: inner, HostID: own, Size: 1}}
	}
	return []syscall.SysProcIDMap{{ContainerID: 0, HostID: 0, Size: 1}, {ContainerID: inner, HostID: inner, Size: 1}}
}

func startInit(ns spawn.Namespaces) (*initProcess, error) {
	init, err := spawn.Supervised(ns)
	if err != nil {
		return nil, fmt.Errorf("create namespaces: %w", err)
	}
	return &initProcess{conn: wire.NewConn[wire.Request, wire.Reply](init.Socket), reap: func() { spawn.Reap(init.Pid) }}, nil
}

// dismiss ends an init that nobody is listening to.
func (p *initProcess) dismiss() {
	p.conn.Close()
	p.reap()
}
