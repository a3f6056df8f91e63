// Package confine is the init: the only privileged code. It is PID 1 of new
// namespaces, builds the root that a plan describes, and starts commands in it.
// It decides nothing and is given no secret. When its socket closes, it ends
// every command and removes what it made.
//
// Each command has a PID namespace of its own, held open by a keeper: a small
// fork of the init that mounts that namespace's /proc and reaps its orphans.
package confine

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/sandbox/wire"
)

// socketFD is where the init finds the supervisor.
const socketFD = 3

// The init takes over here and not in main, so that it does not wait for the
// rest of the program's packages to initialise. Keep this package's imports few.
func init() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == wire.InitArg && os.Getpid() == 1:
		unix.Exit(serve(wire.NewConn[wire.Reply, wire.Request](socketFD)))
	case len(os.Args) == 4 && os.Args[1] == wire.SudoArg:
		unix.Exit(underSudo(os.Args[2], os.Args[3] == sharedNetworkArg))
	}
}

// Namespaces says how the init is started.
type Namespaces struct {
	HostNetwork bool
	// UIDs and GIDs, if there are any, ask for a user namespace.
	UIDs, GIDs []syscall.SysProcIDMap
}

// Start starts the init with socket as its line to the supervisor.
func Start(ns Namespaces, socket int) (pid int, err error) {
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		Setsid:     true, // a terminal's signals are for the supervisor
	}
	if !ns.HostNetwork {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if len(ns.UIDs) > 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings, attr.GidMappings = ns.UIDs, ns.GIDs
		attr.GidMappingsEnableSetgroups = len(ns.GIDs) > 1
		// An init that is not uid 0 in its namespace would lose these at exec.
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE,
			unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID,
		}
	}
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(null)
	return syscall.ForkExec("/proc/self/exe", []string{"infraweaver", wire.InitArg}, &syscall.ProcAttr{
		Env:   []string{"GOMAXPROCS=2"},
		Files: []uintptr{uintptr(null), uintptr(null), uintptr(unix.Stderr), socketFD: uintptr(socket)},
		Sys:   attr,
	})
}

// Reap waits for a child, and returns its status as a shell would give it.
func Reap(pid int) int {
	var status unix.WaitStatus
	for {
		if _, err := unix.Wait4(pid, &status, 0, nil); err != unix.EINTR {
			return exitCode(status)
		}
	}
}

func exitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
