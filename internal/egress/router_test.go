package egress

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/egress/hosts"
)

// These are decisions alone: nothing is dialled.
func TestRoutes(t *testing.T) {
	const proxy = "user:hunter2-hunter2@proxy.test:3128"
	for _, c := range []struct {
		proxy, answer string
		grant         hosts.Grant
		want          string
	}{
		{"", "10.0.0.1 1.2.3.4 169.254.169.254", hosts.PublicOnly, "[1.2.3.4]"},
		{"", "10.0.0.1 169.254.169.254", hosts.Exact, "[10.0.0.1]"},
		{"", "::ffff:168.63.129.16", hosts.Exact, "link-local"},
		{"", "", hosts.Exact, "cannot resolve"},
		{proxy, "1.2.3.4", hosts.PublicOnly, "proxy.test:3128"},
		{proxy, "1.2.3.4 10.0.0.1", hosts.PublicOnly, "private"},
		{proxy, "169.254.169.254", hosts.Exact, "link-local"},
		{proxy, "", hosts.Exact, "proxy.test:3128"},
		{proxy, "", hosts.PublicOnly, "exact name"},
		{"socks5://" + proxy, "1.2.3.4", hosts.Exact, "HTTPS_PROXY is neither"},
		{"http://user:12#hunter2@proxy.test", "1.2.3.4", hosts.Exact, "percent-encode"},
	} {
		r := NewRouter(func(name string) string { return map[string]string{"HTTPS_PROXY": c.proxy}[name] })
		r.resolve = func(context.Context, string, string) (addrs []netip.Addr, err error) {
			for address := range strings.FieldsSeq(c.answer) {
				addrs = append(addrs, netip.MustParseAddr(address))
			}
			if addrs == nil {
				err = errors.New("no such host")
			}
			return addrs, err
		}
		way, err := r.route(t.Context(), hosts.Target{Host: "a.test", Port: 443}, c.grant, "https")
		got := fmt.Sprint(way.addrs)
		if err != nil {
			got = err.Error()
		} else if way.proxy != nil {
			got = proxyAddress(way.proxy)
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestNoProxy(t *testing.T) {
	const list = "Corp.test, .dot.test,*.star.test port.test:8443,10.0.0.0/8,fd00::1"
	for authority, want := range map[string]bool{
		"corp.test": true, "a.corp.test:22": true, "a.dot.test": true, "a.star.test": true, "port.test:8443": true, "10.1.1.1": true, "[fd00::1]": true,
		"badcorp.test": false, "port.test": false, "11.1.1.1": false,
	} {
		target, err := hosts.ParseTarget(authority, 443)
		if err != nil || exempt(list, target) != want || !exempt("*", target) || exempt("", target) {
			t.Errorf("%s: want exempt = %t (%v)", authority, want, err)
		}
	}
}
