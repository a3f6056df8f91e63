package sandbox

import (
	"net"
	"os"

	"github.com/org/infraweaver/internal/sandbox/wire"
)

// usualListeners is how many a run needs: for the proxy and for the tools.
const usualListeners = 2

// Listen listens on the sandbox's 127.0.0.1; port 0 picks a free one.
func (s *Sandbox) Listen(port int) (net.Listener, error) {
	s.listening.Lock()
	defer s.listening.Unlock()
	if port != 0 { // it could be a spare one's
		wire.CloseAll(s.listeners)
		s.listeners = nil
	}
	if len(s.listeners) == 0 {
		return s.listen(wire.Request{Op: wire.Listen, Port: port})
	}
	spare := s.listeners[0]
	s.listeners = s.listeners[1:]
	return adopt(spare)
}

// Listen6 listens on the sandbox's ::1.
func (s *Sandbox) Listen6(port int) (net.Listener, error) {
	return s.listen(wire.Request{Op: wire.Listen, Port: port, IPv6: true})
}

func (s *Sandbox) listen(r wire.Request) (net.Listener, error) {
	a, err := s.ask(r)
	if err != nil {
		return nil, err
	}
	return adopt(a.fds[0])
}

func adopt(fd int) (net.Listener, error) {
	socket := os.NewFile(uintptr(fd), "listener")
	defer socket.Close()
	return net.FileListener(socket)
}
