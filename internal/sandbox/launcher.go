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

// An initProcess is an init that has its namespaces and waits for a plan.
type initProcess struct {
	launcher  Launcher
	outerRoot bool
	conn      *wire.Conn[wire.Request, wire.Reply]
	reap      func()
}

func launchFirst(o Options) (*initProcess, error) {
	defer spawn.DismissUnused()
	var refusals NoLauncherError
	for _, l := range o.Launchers {
		p, err := launch(l, o)
		if err == nil {
			return p, nil
		}
		refusals = append(refusals, Refusal{l, withFix(l, err)})
	}
	return nil, refusals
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
		ns.UIDs, ns.GIDs = idMap(o.User.UID, os.Geteuid(), o.User), idMap(o.User.GID, os.Getegid(), o.User)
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
	hello, _, err := p.conn.Receive()
	if err != nil || hello.Err != "" {
		p.dismiss()
		return nil, errors.New(cmp.Or(hello.Err, "the init ended as it started"))
	}
	return p, nil
}

// idMap maps the user's id onto our own. Only root can run commands as someone
// else: it then stays root inside, and the init changes user as it does elsewhere.
func idMap(inner, own int, user plan.User) []syscall.SysProcIDMap {
	if os.Geteuid() == 0 && user.UID != plan.StandIn {
		return append(spawn.OneID(0, 0), spawn.OneID(inner, inner)...)
	}
	return spawn.OneID(inner, own)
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
