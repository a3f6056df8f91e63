// Package spawn starts the init's process.
//
// It imports little but os and syscall, because Go then initialises it before
// most of the program, which its head start depends on.
package spawn

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"
)

const (
	// InitArg makes this program the init.
	InitArg = "sandbox-init"
	// SocketFD is where the init finds the supervisor.
	SocketFD = 3
)

// Numbers from linux/capability.h.
const (
	capChown, capDACOverride, capFowner, capFsetid = 0, 1, 3, 4
	capSetPCap, capNetBindService, capNetAdmin     = 8, 10, 12
	capSysChroot, capSysAdmin                      = 18, 21

	capabilityVersion3 = 0x20080522
)

// Namespaces says how the init is started.
type Namespaces struct {
	HostNetwork bool
	// KeepIDs asks for a user namespace with only our own ids, and UIDs and GIDs,
	// which are for root, for one with these maps.
	KeepIDs    bool
	UIDs, GIDs []syscall.SysProcIDMap
}

// HasSysAdmin reports whether this process needs no user namespace to create the others.
func HasSysAdmin() bool {
	header := struct{ version, pid uint32 }{version: capabilityVersion3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
	return errno == 0 && sets[0].effective&(1<<capSysAdmin) != 0
}

// An Init is a child of this process, and the socket to it.
type Init struct{ Pid, Socket int }

func startPaired(ns Namespaces) (Init, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Init{}, err
	}
	defer syscall.Close(pair[1])
	pid, err := Start(ns, pair[1])
	if err != nil {
		syscall.Close(pair[0])
	}
	return Init{pid, pair[0]}, err
}

// Dismiss ends an init that has no plan.
func (i Init) Dismiss() {
	syscall.Close(i.Socket)
	Reap(i.Pid)
}

// Start starts the init with socket as its line to the supervisor.
func Start(ns Namespaces, socket int) (pid int, err error) {
	attr := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
		Setsid:     true, // a terminal's signals are for the supervisor
	}
	if !ns.HostNetwork {
		attr.Cloneflags |= syscall.CLONE_NEWNET
	}
	argv := []string{"infraweaver", InitArg}
	if ns.KeepIDs {
		// To write a map, Go would copy this process and not lend it its memory,
		// which costs a tenth of a short run. A map of one's own ids needs no
		// privilege, so the init writes it.
		attr.Cloneflags |= syscall.CLONE_VM | syscall.CLONE_VFORK
		argv = append(argv, strconv.Itoa(os.Geteuid()), strconv.Itoa(os.Getegid()))
	}
	if ns.KeepIDs || len(ns.UIDs) > 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings, attr.GidMappings = ns.UIDs, ns.GIDs
		attr.GidMappingsEnableSetgroups = len(ns.GIDs) > 1
		// An init that is not uid 0 in its namespace would lose these at exec.
		attr.AmbientCaps = []uintptr{
			capSysAdmin, capSysChroot, capSetPCap, capNetAdmin, capNetBindService, capChown, capDACOverride, capFowner, capFsetid,
		}
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer syscall.Close(null)
	return syscall.ForkExec("/proc/self/exe", argv, &syscall.ProcAttr{
		Env:   []string{"GOMAXPROCS=2"},
		Files: []uintptr{uintptr(null), uintptr(null), uintptr(syscall.Stderr), SocketFD: uintptr(socket)},
		Sys:   attr,
	})
}

// Reap waits for a child, and returns its ExitCode.
func Reap(pid int) int {
	var status syscall.WaitStatus
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); err != syscall.EINTR {
			return ExitCode(status)
		}
	}
}

// ExitCode is a status as a shell would give it.
func ExitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
