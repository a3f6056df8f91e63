package hosts

import (
	"fmt"
	"net/netip"
)

// A Policy is the settings allow-hosts and network. Its zero value allows nothing.
type Policy struct {
	Patterns []Pattern
	// Public allows every public address, on any port.
	Public bool
}

// A Grant says which of a target's addresses may be dialled.
type Grant uint8

const (
	Nothing Grant = iota
	// PublicOnly comes of a wildcard, or of `network: public`.
	PublicOnly
	// Exact comes of an item that spells the host out.
	Exact
)

// Grant returns the most that the policy allows for t. A target that gets
// Nothing must not even be resolved: the query would carry its name out.
func (p Policy) Grant(t Target) Grant {
	grant := Nothing
	if p.Public {
		grant = PublicOnly
	}
	for _, pattern := range p.Patterns {
		switch {
		case !pattern.Matches(t):
		case pattern.Wildcard:
			grant = PublicOnly
		default:
			return Exact
		}
	}
	return grant
}

// A Refusal says why a target is not to be reached, in words for the client and the user.
type Refusal struct {
	Reason string
	// Listable says that the target's Entry may be proposed for allow-hosts.
	Listable bool
}

func (r *Refusal) Error() string { return r.Reason }

// Unlisted is the refusal of a target that gets Nothing.
func Unlisted(t Target) *Refusal {
	if addr, isAddr := t.Addr(); isAddr && Classify(addr) == LinkLocal {
		return &Refusal{Reason: t.Entry() + " is a link-local or metadata address, and is not in allow-hosts"}
	}
	return &Refusal{Reason: t.Entry() + " is not in allow-hosts", Listable: true}
}

// Check returns a *Refusal unless addr, an address of t, may be dialled. Its
// words leave the address out, so that the sandbox learns nothing of the network.
func (g Grant) Check(t Target, addr netip.Addr) error {
	_, literal := t.Addr()
	switch class := Classify(addr); {
	case g == Nothing:
		return Unlisted(t)
	case class == Public, g == Exact && (literal || class == Special):
		return nil
	case literal:
		return &Refusal{Reason: t.Entry() + " is not a public address, and is not in allow-hosts"}
	case class == LinkLocal:
		return &Refusal{Reason: t.Host + " resolves to a link-local or metadata address, which no name in allow-hosts reaches"}
	}
	return &Refusal{Reason: fmt.Sprintf("%s resolves to a private or reserved address; if you trust it, put exactly %s in allow-hosts", t.Host, t.Entry())}
}
