package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Refusal is something that the kernel denies the product, as an older or a
// more restricted machine would. NoIDMap and NoOverlay, which depend on the
// file system, are options of NewRunner.
type Refusal int

const (
	NoLandlock Refusal = iota + 1 // as on a kernel built without it
	NoMount                       // namespaces can be created, but every mount gets EPERM
	NoUserns                      // creating a user namespace gets EPERM
	NoProc                        // /proc is partly masked, so a user namespace gets no fresh one
)

// Refuse applies to the product and the controls that r starts from now on.
func (r *Runner) Refuse(refusals ...Refusal) {
	r.t.Helper()
	if r.Launcher == Docker {
		r.t.Fatalf("the engine starts the product, so a refusal would not reach it: use EachLocalLauncher")
	}
	if slices.Contains(refusals, NoProc) {
		NeedRoot(r.t)
	}
	r.refusals = append(r.refusals, refusals...)
}

type restriction struct {
	Refusals []Refusal
	UID, GID int
	Path     string
}

// applyRefusals puts this program in front of cmd. It changes user only after
// it has loaded its filter: root needs no no_new_privs for that, so sudo still works.
func (r *Runner) applyRefusals(cmd *exec.Cmd, uid, gid int) {
	r.t.Helper()
	spec, err := json.Marshal(restriction{r.refusals, uid, gid, cmd.Path})
	Must(r.t, err)
	cmd.Path, cmd.Args = "/proc/self/exe", append([]string{"testkit", string(spec)}, cmd.Args...)
	cmd.Env = append(cmd.Env, stageVar+"="+stageRefuse)
	cmd.SysProcAttr.Credential = nil
	if slices.Contains(r.refusals, NoProc) {
		cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWNS // Go also makes the mounts private
	}
}

func refuseAndExec(args []string) error {
	var spec restriction
	if err := json.Unmarshal([]byte(args[0]), &spec); err != nil {
		return err
	}
	if slices.Contains(spec.Refusals, NoProc) {
		if err := mount("/dev/null", "/proc/version", "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	runtime.LockOSThread() // the filter is this thread's
	if err := loadFilter(refusalFilter(spec.Refusals)); err != nil {
		return fmt.Errorf("load seccomp filter: %w", err)
	}
	if isRoot() {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(spec.GID), syscall.Setuid(spec.UID)); err != nil {
			return err
		}
	}
	if err := os.Unsetenv(stageVar); err != nil {
		return err
	}
	return syscall.Exec(spec.Path, args[1:], os.Environ())
}

func loadFilter(filter []unix.SockFilter) error {
	if !isRoot() {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

func refusalFilter(refusals []Refusal) []unix.SockFilter {
	var filter []unix.SockFilter
	if slices.Contains(refusals, NoLandlock) {
		filter = append(filter, refuseCall(unix.SYS_LANDLOCK_CREATE_RULESET, unix.ENOSYS)...)
	}
	if slices.Contains(refusals, NoMount) {
		for _, call := range []uint32{unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR} {
			filter = append(filter, refuseCall(call, unix.EPERM)...)
		}
	}
	if slices.Contains(refusals, NoUserns) {
		filter = slices.Concat(filter,
			refuseCall(unix.SYS_CLONE3, unix.ENOSYS), // its flags are out of a filter's sight
			refuseFlag(unix.SYS_CLONE, unix.CLONE_NEWUSER),
			refuseFlag(unix.SYS_UNSHARE, unix.CLONE_NEWUSER))
	}
	return append(filter, unix.SockFilter{Code: bpfReturn, K: unix.SECCOMP_RET_ALLOW})
}

const (
	bpfLoad    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	bpfIfEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	bpfIfSet   = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	bpfReturn  = unix.BPF_RET | unix.BPF_K

	callOffset     = 0 // in struct seccomp_data
	firstArgOffset = 16
)

func refuseCall(call uint32, errno unix.Errno) []unix.SockFilter {
	return []unix.SockFilter{
		{Code: bpfLoad, K: callOffset},
		{Code: bpfIfEqual, K: call, Jf: 1},
		{Code: bpfReturn, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
	}
}

func refuseFlag(call, flag uint32) []unix.SockFilter {
	return []unix.SockFilter{
		{Code: bpfLoad, K: callOffset},
		{Code: bpfIfEqual, K: call, Jf: 3},
		{Code: bpfLoad, K: firstArgOffset},
		{Code: bpfIfSet, K: flag, Jf: 1},
		{Code: bpfReturn, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
}
