package doctor

import (
	"net"
	"os/exec"
	"syscall"

	"github.com/org/infraweaver/internal/sandbox/plan"
)

// ProbeCommand is the hidden subcommand that must call Probe.
const ProbeCommand = "doctor-probe"

// Probe tries, inside the sandbox, what a shell cannot try by itself: to create
// a user namespace, or to connect to the unix socket at a path.
func Probe(what string) error {
	if what == "userns" {
		cmd := exec.Command(plan.Self, "version")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
		return cmd.Run()
	}
	conn, err := net.Dial("unix", what)
	if err != nil {
		return err
	}
	return conn.Close()
}
