package spawn

import "os"

// A headStart is an init that was started on a guess at what the run will want.
// Creating namespaces and starting Go again take as long as all that the
// supervisor does before it has a plan. An init that turns out not to be wanted
// is dismissed, and has changed nothing.
var headStart struct {
	guess Namespaces
	ready chan Init // yields it once, unless it failed; nil without a guess
}

func init() {
	if len(os.Args) < 2 || os.Args[1] != "run" && os.Args[1] != "action" && os.Args[1] != "mcp" {
		return
	}
	if !HasSysAdmin() {
		if os.Geteuid() == 0 || os.Getenv("GITHUB_ACTIONS") == "true" {
			return // Docker or sudo comes next, and neither is to be started on a guess
		}
		headStart.guess.KeepIDs = true
	}
	headStart.ready = make(chan Init, 1)
	go func() {
		defer close(headStart.ready)
		if init, err := startPaired(headStart.guess); err == nil { // else Supervised finds out why
			headStart.ready <- init
		}
	}()
}

// Supervised returns an init for this process to supervise.
func Supervised(ns Namespaces) (Init, error) {
	if headStart.ready != nil && !ns.HostNetwork && len(ns.UIDs) == 0 && ns.KeepIDs == headStart.guess.KeepIDs {
		if init, ok := <-headStart.ready; ok {
			return init, nil
		}
	}
	return startPaired(ns)
}

// DismissUnused ends the init of the head start, if nobody has taken it.
func DismissUnused() {
	if headStart.ready != nil {
		if init, ok := <-headStart.ready; ok {
			init.Dismiss()
		}
	}
}
