package config

import "github.com/org/infraweaver/internal/egress/hosts"

// A NetworkMode says which hosts the command can reach.
type NetworkMode string

const (
	NetworkAllowList NetworkMode = "allow-list"
	NetworkPublic    NetworkMode = "public"
	NetworkHost      NetworkMode = "host"
)

// Network says what the command can connect to.
type Network struct {
	NetworkMode NetworkMode
	AllowHosts  []hosts.Pattern
	Brokers     []Broker
}

func (n *Network) table() (string, []setting) {
	return "Network", []setting{{
		name: "network",
		help: "`allow-list`: only the hosts in `allow-hosts`. `public`: any public host too, and all are recorded. " +
			"`host`: the runner's whole network, with its abstract sockets and metadata services.",
		value:    choice(&n.NetworkMode, NetworkAllowList, NetworkPublic, NetworkHost),
		fallback: string(NetworkAllowList),
	}, {
		name: "allow-hosts",
		help: "Hosts that the command may reach: `example.com`, `*.example.com` or `example.com:8443`; ports 80 and 443 unless given. " +
			"`localhost:PORT` forwards that port of the runner to the same port inside.",
		value: listOf(&n.AllowHosts, "hosts", hosts.ParsePattern),
	}, {
		name: "broker",
		help: "Keys that the command may use but not read: a YAML list of `{key, url-var, upstream, paths}`. " +
			"Inside, the variable `key` holds a placeholder and `url-var` a local URL, from which requests go to `upstream` with the real key in their headers.",
		value:     value{kind: "yaml", shape: repeated, set: n.setBrokers},
		noProfile: "it sends the job's keys to a host",
	}}
}
