// Package network tests the proxy, the broker and the resource limits from outside.
package network

import (
	"testing"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// newRunner stages a runner that trusts the fixture sites.
func newRunner(t *testing.T, l testkit.Launcher) *testkit.Runner {
	t.Helper()
	testkit.Need(t, "curl")
	r := testkit.NewRunner(t, l)
	web.Trust(r)
	return r
}

// A record is a host as the report and blocked-hosts show it.
type record struct {
	Host, Via, Reason       string
	Port, Requests, Blocked int
	Sent                    int `json:"bytes-sent"`
	Received                int `json:"bytes-received"`
}

func recordOf(t *testing.T, res *testkit.Result, host string, port int) record {
	t.Helper()
	var report struct{ Network struct{ Hosts []record } }
	res.Report(&report)
	for _, r := range report.Network.Hosts {
		if r.Host == host && r.Port == port {
			return r
		}
	}
	t.Fatalf("the report has no %s:%d, only %+v", host, port, report.Network.Hosts)
	return record{}
}
