package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/sandbox/confine"
	"github.com/org/infraweaver/internal/sandbox/wire"
)

// findSudo ignores PATH, which may name folders that a command has written to.
func findSudo() (string, error) {
	for _, path := range []string{"/usr/bin/sudo", "/bin/sudo", "/usr/local/bin/sudo", "/run/wrappers/bin/sudo"} {
		if unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
	}
	return "", errors.New("sudo is not installed")
}

func startThroughSudo(hostNetwork bool) (*initProcess, error) {
	sudo, err := findSudo()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	name := "infraweaver-" + rand.Text()
	listener, err := listenAbstract(name)
	if err != nil {
		return nil, fmt.Errorf("listen for sudo's child: %w", err)
	}
	defer unix.Close(listener)

	var stderr bytes.Buffer
	pidfd := -1
	cmd := exec.Command(sudo, append([]string{"-n", "--", self}, confine.SudoArgs(name, hostNetwork)...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = "/", []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, PidFD: &pidfd}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer unix.Close(pidfd)
	socket, err := acceptRoot(listener, pidfd)
	if err != nil {
		_ = cmd.Process.Kill() // it has mostly ended, and says why
		_ = cmd.Wait()
		if said := strings.TrimSpace(stderr.String()); said != "" {
			return nil, errors.New(strings.ReplaceAll(said, "\n", "; "))
		}
		return nil, err
	}
	return &initProcess{conn: wire.NewConn[wire.Request, wire.Reply](socket), reap: func() { _ = cmd.Wait() }}, nil
}

func listenAbstract(name string) (int, error) {
	listener, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(unix.Bind(listener, &unix.SockaddrUnix{Name: "@" + name}), unix.Listen(listener, 8)); err != nil {
		unix.Close(listener)
		return 0, err
	}
	return listener, nil
}

// acceptRoot waits for a connection from root, as long as sudo runs. Other
// users can see the socket's name, and are turned away.
func acceptRoot(listener, sudo int) (int, error) {
	const patience = 60_000 // milliseconds; sudo may wait for DNS or a directory service
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(sudo), Events: unix.POLLIN}}
		switch n, err := unix.Poll(waiting, patience); {
		case err == unix.EINTR:
			continue
		case err != nil:
			return 0, err
		case n == 0:
			return 0, errors.New("sudo did not answer")
		case waiting[0].Revents == 0:
			return 0, errors.New("sudo ended without starting infraweaver")
		}
		socket, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
		if err != nil {
			continue
		}
		if peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil && peer.Uid == 0 {
			return socket, nil
		}
		unix.Close(socket)
	}
}
