package hosts

import (
	"net/netip"
	"slices"
	"sync"
)

// A Class says how much trust it takes to reach an address.
type Class uint8

const (
	// LinkLocal also holds the metadata services that lie in other ranges.
	LinkLocal Class = iota
	// Special is loopback, private, and all else that is not on the internet.
	Special
	Public
)

type ranges []netip.Prefix

func parseRanges(texts ...string) (r ranges) {
	for _, text := range texts {
		r = append(r, netip.MustParsePrefix(text))
	}
	return r
}

func (r ranges) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(r, func(p netip.Prefix) bool { return p.Contains(addr) })
}

type rangeTable struct{ linkLocal, special, global, translated, embedding, sixToFour ranges }

var table = sync.OnceValue(func() rangeTable {
	return rangeTable{
		linkLocal: parseRanges(
			"169.254.0.0/16", "fe80::/10",
			"168.63.129.16/32",   // Azure's host agent
			"100.100.100.200/32", // Alibaba Cloud
			"192.0.0.192/32",     // Oracle Cloud
			"fd00:ec2::/32",      // AWS
			"fd20:ce::254/128",   // Google Cloud
		),
		special: parseRanges(
			"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
			"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
			"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
		),
		global:     parseRanges("0.0.0.0/0", "2000::/3"),
		translated: parseRanges("64:ff9b::/96"),
		embedding:  parseRanges("::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48"),
		sixToFour:  parseRanges("2002::/16"),
	}
})

// Classify judges an address, and any IPv4 address that it stands for.
func Classify(addr netip.Addr) Class {
	addr = addr.Unmap().WithZone("")
	t, raw := table(), addr.As16()
	last := netip.AddrFrom4([4]byte(raw[12:]))
	switch {
	case !addr.IsValid(), t.linkLocal.contain(addr):
		return LinkLocal
	case t.translated.contain(addr): // how a network without IPv4 reaches the internet
		return Classify(last)
	case t.embedding.contain(addr):
		return min(Special, Classify(last))
	case t.sixToFour.contain(addr):
		return min(Special, Classify(netip.AddrFrom4([4]byte(raw[2:6]))))
	case t.special.contain(addr), !t.global.contain(addr):
		return Special
	}
	return Public
}
