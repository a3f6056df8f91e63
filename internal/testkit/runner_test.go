package testkit

import (
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestStagedUsers(t *testing.T) {
	EachLocalLauncher(t, func(t *testing.T, l Launcher) {
		r := NewRunner(t, l)
		if got := r.Step("id -u; git status --porcelain"); got != strconv.Itoa(r.UID) {
			t.Errorf("a step printed %q, want uid %d and a clean tree", got, r.UID)
		}
		if got := r.Step("git config -l"); !strings.Contains(got, CheckoutHeader()) {
			t.Errorf("the checkout's token is not in\n%s", got)
		}
		r.Control(`echo a=b >>"$GITHUB_OUTPUT"`).OK().Sets("a", "b")
		if l != Direct {
			if res := r.Control("sudo -n true"); (res.Code == 0) != (l == Sudo) {
				t.Errorf("sudo: %s", res)
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	Need(t, "unshare")
	for refusal, script := range map[Refusal]string{
		NoMount:  "unshare -Urm true",
		NoUserns: "unshare -Ur true",
		NoProc:   "unshare -Urpf --mount-proc true",
	} {
		t.Run(script, func(t *testing.T) {
			r := NewRunner(t, Userns, NoCheckout)
			r.Control(script).OK()
			r.Refuse(refusal)
			r.Control(script).Exits(1).Says("not permitted")
		})
	}
}

func TestAddressesAndHosts(t *testing.T) {
	for _, address := range []string{"198.51.100.7", "2001:db8::7"} {
		AddAddress(t, address)
		listener, err := net.Listen("tcp", net.JoinHostPort(address, "443"))
		Must(t, err)
		listener.Close()
	}
	AddHost(t, "198.51.100.7", "api.example.com")
	if got := NewRunner(t, Userns, NoCheckout).Step("getent hosts api.example.com"); !strings.HasPrefix(got, "198.51.100.7") {
		t.Errorf("api.example.com is %q", got)
	}
}

func TestProcessesAreFound(t *testing.T) {
	r := NewRunner(t, Default(), NoIDMap, NoOverlay)
	p := r.Start(r.Program("bash", "-c", "echo up; exec sleep 600"))
	p.WaitFor("up")
	Eventually(t, "the one process", func() bool { return len(r.Processes()) == 1 })
	p.Signal(os.Kill)
	p.Wait().Exits(137)
	r.AssertClean()
}
