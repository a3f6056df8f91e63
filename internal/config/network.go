package config

// A NetworkMode says which hosts the command can reach.
type NetworkMode string

const (
	NetworkAllowList NetworkMode = "allow-list"
	NetworkHost      NetworkMode = "host"
)

// Network says what the command can connect to.
type Network struct {
	NetworkMode NetworkMode
}

func (n *Network) table() (string, []setting) {
	return "Network", []setting{{
		name:     "network",
		help:     "`allow-list`: only the sandbox's own loopback. `host`: the runner's whole network, with its abstract sockets and metadata services.",
		value:    choice(&n.NetworkMode, NetworkAllowList, NetworkHost),
		fallback: string(NetworkAllowList),
	}}
}
