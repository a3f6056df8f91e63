package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The users of a staged runner, when the tests run as root.
const (
	RunnerUID   = 1001 // "runner", who has sudo
	StrangerUID = 1002 // has no passwd entry
)

// ShadowCanary is in /etc/shadow, which only root can read, when the tests run as root.
const ShadowCanary = "shadow-canary-51c7e0"

// SystemPath is the PATH of a staged runner before any step has added to it.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// runInit sets the namespaces up, starts the tests and reaps orphans, so that a
// process which is still listed really is alive.
func runInit() (int, error) {
	base = os.Getenv(baseVar)
	if err := errors.Join(setUpMounts(), setUpNetwork()); err != nil {
		return exitNoNamespaces, err
	}
	// An ordinary user's tests must not inherit our capabilities: the product
	// would take them for root's. The ambient set belongs to a thread.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return exitNoNamespaces, fmt.Errorf("clear ambient capabilities: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return 1, err
	}
	if err := os.Setenv(stageVar, stageTests); err != nil {
		return 1, err
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	pid, err := syscall.ForkExec(self, os.Args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 1, err
	}
	go func() { _ = unix.Kill(pid, (<-signals).(syscall.Signal)) }()
	return reapUntil(pid)
}

func reapUntil(pid int) (int, error) {
	for {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(-1, &status, 0, nil)
		if got == pid {
			return exitCode(status), nil
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 1, err
		}
	}
}

func setUpMounts() error {
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return errors.Join(
		mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		mount("tmpfs", "/run", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"),
		replaceEtcFiles(),
		// As under systemd, but in peer groups of our own: a mount that the
		// product lets propagate shows up here and goes no further.
		mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""),
	)
}

func mount(source, target, fstype string, flags uintptr, data string) error {
	if err := unix.Mount(source, target, fstype, flags, data); err != nil {
		return fmt.Errorf("mount %s: %w", target, err)
	}
	return nil
}

type etcFile struct {
	name, content string
	mode          os.FileMode
}

func replaceEtcFiles() error {
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	files := []etcFile{
		{"hosts", "127.0.0.1 localhost " + hostname + "\n::1 localhost\n", 0o644},
		{"environment", `PATH="` + SystemPath + "\"\n", 0o644},
	}
	if isRoot() {
		files = append(files,
			// With * for a password, PAM looks for no shadow entry.
			etcFile{"passwd", systemEntries("/etc/passwd") + "root:*:0:0:root:/root:/bin/bash\nrunner:*:1001:1001::/run/no-home:/bin/bash\n", 0o644},
			etcFile{"group", systemEntries("/etc/group") + "root:x:0:\nrunner:x:1001:\n", 0o644},
			etcFile{"shadow", "root:" + ShadowCanary + ":20000:0:99999:7:::\n", 0o600},
			etcFile{"sudoers", "Defaults env_reset,use_pty\nroot ALL=(ALL:ALL) ALL\nrunner ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440},
		)
	}
	for _, f := range files {
		private, target := filepath.Join(base, "etc-"+f.name), "/etc/"+f.name
		if _, err := os.Stat(target); err != nil {
			continue // as /etc/sudoers without sudo; tests that need it skip
		}
		if err := os.WriteFile(private, []byte(f.content), f.mode); err != nil {
			return err
		}
		if err := mount(private, target, "", unix.MS_BIND, ""); err != nil {
			return err
		}
	}
	return nil
}

// systemEntries keeps the lines of a passwd or group file that are not for
// root or for a person.
func systemEntries(path string) string {
	data, _ := os.ReadFile(path) // without the file there is nothing to keep
	var kept strings.Builder
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(line, ":")
		if len(fields) > 3 && fields[0] != "runner" && fields[2] != "0" && len(fields[2]) != len("1000") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func isRoot() bool { return os.Geteuid() == 0 }
