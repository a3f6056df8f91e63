package confine

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/sandbox/plan"
	"github.com/org/infraweaver/internal/sandbox/wire"
)

const procFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// A keeper is PID 1 of one command's namespaces. When it dies, the kernel kills
// all that the command started.
type keeper struct {
	*child
	socket int
	// Its namespaces, which the command enters.
	pids, mounts int
}

// signal sends sig to every process but the keeper, and reports whether there
// may be any. A keeper that does not answer counts as having company.
func (k *keeper) signal(sig unix.Signal) bool {
	answer := []byte{byte(sig)}
	if _, err := unix.SendmsgN(k.socket, answer, nil, nil, unix.MSG_NOSIGNAL); err != nil {
		return false
	}
	_, err := wire.ReadFull(k.socket, answer)
	return err != nil || unix.Errno(answer[0]) != unix.ESRCH
}

// end returns when no process of the namespace is left.
func (k *keeper) end() {
	k.child.end()
	wire.CloseAll([]int{k.socket, k.pids, k.mounts})
}

// keepers starts keepers, ahead of time where it can tell that one will be needed.
type keepers struct {
	user      plan.User
	outerRoot bool
	readOnly  []string // in /proc
	covers    [][2]string
	work      *sync.WaitGroup

	mu     sync.Mutex
	spare  chan *keeper // yields one, or nil if it failed
	taken  int
	closed bool
}

func newKeepers(p plan.Plan, work *sync.WaitGroup) *keepers {
	ks := &keepers{user: p.User, outerRoot: p.OuterRoot, work: work}
	ks.surveyProc()
	ks.prepareSpare()
	return ks
}

// surveyProc finds the parts of /proc that concern the whole machine. File
// permissions keep an ordinary user from most of them, but not the host's root.
func (ks *keepers) surveyProc() {
	cover := func(name string, isDir bool) {
		source := stageDenied
		if isDir {
			source = stageClosed
		}
		ks.covers = append(ks.covers, [2]string{"/" + source, "proc/" + name})
	}
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus", "fs"} {
		if unix.Access("/"+stageProc+"/"+name, unix.F_OK) == nil {
			ks.readOnly = append(ks.readOnly, "proc/"+name)
		}
	}
	for _, name := range []string{"kcore", "keys", "timer_list", "acpi", "scsi"} {
		if info, err := os.Lstat("/" + stageProc + "/" + name); err == nil {
			cover(name, info.IsDir())
		}
	}
	if !ks.outerRoot {
		return
	}
	entries, _ := os.ReadDir("/" + stageProc) // we mounted it
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Mode()&unix.S_IROTH == 0 {
			cover(entry.Name(), false)
		}
	}
}

func (ks *keepers) prepareSpare() {
	spare := make(chan *keeper, 1)
	ks.spare = spare
	ks.work.Go(func() {
		k, _ := ks.start("") // whoever needs it tries again, and gets the error
		spare <- k
	})
}

// take returns a keeper that shows the private folder, if one is named.
func (ks *keepers) take(private string) (*keeper, error) {
	if private == "" {
		ks.mu.Lock()
		spare := ks.spare
		ks.spare = nil
		ks.taken++
		ks.mu.Unlock()
		if spare != nil {
			if k := <-spare; k != nil {
				return k, nil
			}
		}
	}
	return ks.start(private)
}

// restock prepares for another command, once a second one has shown that this
// sandbox is not for a single one.
func (ks *keepers) restock() {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if ks.taken > 1 && ks.spare == nil && !ks.closed {
		ks.prepareSpare()
	}
}

func (ks *keepers) close() {
	ks.mu.Lock()
	spare := ks.spare
	ks.spare, ks.closed = nil, true
	ks.mu.Unlock()
	if spare != nil {
		if k := <-spare; k != nil {
			k.end()
		}
	}
}

func (ks *keepers) start(private string) (*keeper, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	p := ks.program(pair[1], private)
	child, err := p.fork(unix.CLONE_NEWPID|unix.CLONE_NEWNS, -1)
	unix.Close(pair[1])
	if err != nil {
		unix.Close(pair[0])
		return nil, fmt.Errorf("create the command's namespaces: %w", err)
	}
	report := make([]byte, failureSize)
	fds, err := wire.ReadFull(pair[0], report)
	if err == nil && len(fds) != 2 {
		err = p.explain(parseFailure(report))
	}
	// The command shares the keeper's uid, and so can starve it.
	if err = errors.Join(err, unix.SetsockoptTimeval(pair[0], unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 1})); err != nil {
		child.end()
		wire.CloseAll(append(fds, pair[0]))
		return nil, fmt.Errorf("set up the command's namespaces: %w", err)
	}
	return &keeper{child: child, socket: pair[0], pids: fds[0], mounts: fds[1]}, nil
}

func (ks *keepers) program(socket int, private string) *program {
	const pids, mounts = 1, 2 // the first free descriptors
	here := int(unix.AT_FDCWD)
	p := newProgram(0)
	p.relay = true
	p.add("take the socket", unix.SYS_DUP3, uintptr(socket), 0)
	p.add("close descriptors", unix.SYS_CLOSE_RANGE, 1, lastFD)
	bind := func(source, target string) {
		p.add("mount "+target, unix.SYS_MOUNT, p.text(source), p.text(target), 0, unix.MS_BIND)
	}
	if private != "" {
		bind("/"+stageScratch+"/"+private, plan.PrivateDir[1:])
	}
	flags := uintptr(procFlags)
	if ks.outerRoot {
		flags |= unix.MS_RDONLY // root's uid alone may change the modes in it, for the whole machine
	}
	p.add("mount /proc", unix.SYS_MOUNT, p.text("proc"), p.text("proc"), p.text("proc"), flags)
	for _, path := range ks.readOnly {
		bind(path, path)
		p.add("protect "+path, unix.SYS_MOUNT_SETATTR, uintptr(here), p.text(path), 0,
			ref(p, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}), unix.MOUNT_ATTR_SIZE_VER0)
	}
	for _, cover := range ks.covers {
		bind(cover[0], cover[1])
	}
	p.add("open the PID namespace", unix.SYS_OPENAT, uintptr(here), p.text("proc/self/ns/pid"))
	p.add("open the mount namespace", unix.SYS_OPENAT, uintptr(here), p.text("proc/self/ns/mnt"))
	p.add("leave the backstage", unix.SYS_SETNS, mounts, unix.CLONE_NEWNS)
	for _, c := range capabilities() {
		p.add("empty the bounding set", unix.SYS_PRCTL, unix.PR_CAPBSET_DROP, c)
	}
	p.becomeUser(ks.user)
	// Its memory is a copy of the init's, with other commands' variables in it.
	p.add("protect its memory", unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0)
	p.add("set no_new_privs", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	p.add("reap orphans", unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), ref(p, &sigaction{handler: ignoreSignal}), 0, sigsetSize)
	p.add("report", unix.SYS_SENDMSG, 0, ref(p, messageWith(pids, mounts)))
	p.add("close descriptors", unix.SYS_CLOSE_RANGE, 1, lastFD)
	return p
}

func messageWith(fds ...int) *unix.Msghdr {
	rights := unix.UnixRights(fds...)
	data := &unix.Iovec{Base: unsafe.SliceData(make([]byte, failureSize)), Len: failureSize}
	return &unix.Msghdr{Iov: data, Iovlen: 1, Control: &rights[0], Controllen: uint64(len(rights))}
}
