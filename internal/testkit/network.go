package testkit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// addressSocket is where the init takes requests for addresses: it holds the
// capability that an ordinary user's tests lack.
const addressSocket = "/run/testkit.sock"

// AddAddress puts an IPv4 or IPv6 address on the loopback interface of the
// tests' own network namespace. Any port of it can then be listened on.
func AddAddress(t T, address string) {
	t.Helper()
	NeedIsolation(t)
	conn, err := net.Dial("unix", addressSocket)
	Must(t, err)
	defer conn.Close()
	_, err = fmt.Fprintln(conn, address)
	Must(t, err)
	refusal, err := io.ReadAll(conn)
	Must(t, err)
	if len(refusal) > 0 {
		t.Fatalf("add address %s: %s", address, refusal)
	}
}

// AddHost makes names resolve to an address, through the tests' own
// /etc/hosts, for the rest of the package's tests. It does not add the address.
func AddHost(t T, address string, names ...string) {
	t.Helper()
	NeedIsolation(t)
	f, err := os.OpenFile("/etc/hosts", os.O_WRONLY|os.O_APPEND, 0)
	Must(t, err)
	_, err = fmt.Fprintln(f, address, strings.Join(names, " "))
	Must(t, errors.Join(err, f.Close()))
}

func setUpNetwork() error {
	if err := loopbackUp(); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	// The setting belongs to the network namespace.
	if err := os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0); err != nil {
		return err
	}
	listener, err := net.Listen("unix", addressSocket)
	if err != nil {
		return err
	}
	go serveAddresses(listener)
	return nil
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	req, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	req.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, req)
}

func serveAddresses(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		var address string
		if _, err = fmt.Fscanln(conn, &address); err == nil {
			err = addToLoopback(address)
		}
		if err != nil {
			fmt.Fprint(conn, err)
		}
		conn.Close()
	}
}

func addToLoopback(address string) error {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := newAddressRequest(ip)
	if err != nil {
		return err
	}
	if _, err := unix.Write(fd, request); err != nil {
		return err
	}
	reply := make([]byte, 1024)
	if _, err := unix.Read(fd, reply); err != nil {
		return err
	}
	if errno := -int32(binary.NativeEndian.Uint32(reply[unix.SizeofNlMsghdr:])); errno != 0 {
		return unix.Errno(errno)
	}
	return nil
}

func newAddressRequest(ip netip.Addr) ([]byte, error) {
	const loopbackIndex = 1
	family, raw := uint8(unix.AF_INET6), ip.AsSlice()
	if ip.Is4() {
		family = unix.AF_INET
	}
	var request struct {
		Header  unix.NlMsghdr
		Address unix.IfAddrmsg
		Attr    unix.RtAttr
	}
	request.Header = unix.NlMsghdr{
		Len:   uint32(binary.Size(request) + len(raw)),
		Type:  unix.RTM_NEWADDR,
		Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE | unix.NLM_F_REPLACE,
	}
	request.Address = unix.IfAddrmsg{Family: family, Prefixlen: uint8(ip.BitLen()), Flags: unix.IFA_F_NODAD, Index: loopbackIndex}
	request.Attr = unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(raw)), Type: unix.IFA_LOCAL}
	head, err := binary.Append(nil, binary.NativeEndian, request)
	return append(head, raw...), err
}
