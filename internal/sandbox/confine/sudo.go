package confine

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/org/infraweaver/internal/sandbox/spawn"
	"github.com/org/infraweaver/internal/sandbox/wire"
)

const sudoArg, sharedNetworkArg = "sandbox-sudo", "host-network"

// SudoArgs are the arguments for this program under sudo. Sudo closes
// descriptors and may put a pty on the streams, so its child connects back to
// the supervisor, at the abstract socket of this name.
func SudoArgs(socketName string, hostNetwork bool) []string {
	if hostNetwork {
		return []string{sudoArg, socketName, sharedNetworkArg}
	}
	return []string{sudoArg, socketName, "own-network"}
}

func underSudo(socketName string, hostNetwork bool) int {
	socket, err := dialSupervisor(socketName)
	if err != nil {
		fmt.Fprintln(os.Stderr, "connect to the supervisor:", err)
		return 1
	}
	pid, err := spawn.Start(spawn.Namespaces{HostNetwork: hostNetwork}, socket)
	if err != nil {
		// If the supervisor is gone, nobody needs to know.
		_ = wire.NewConn[wire.Reply, wire.Request](socket).Send(wire.Reply{Err: "create namespaces: " + err.Error()})
		return 1
	}
	unix.Close(socket)
	return spawn.Reap(pid)
}

// dialSupervisor takes orders only from the user who ran sudo: anyone can bind
// an abstract name once its first owner has died.
func dialSupervisor(name string) (int, error) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err := unix.Connect(socket, &unix.SockaddrUnix{Name: "@" + name}); err != nil {
		return 0, err
	}
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	if strconv.Itoa(int(peer.Uid)) != os.Getenv("SUDO_UID") {
		return 0, errors.New("its socket belongs to another user")
	}
	return socket, nil
}
