package hosts

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func policyOf(t *testing.T, items ...string) (p Policy) {
	t.Helper()
	for _, item := range items {
		pattern, err := ParsePattern(item)
		if err != nil {
			t.Fatal(err)
		}
		p.Patterns = append(p.Patterns, pattern)
	}
	return p
}

func targetOf(t *testing.T, authority string) Target {
	t.Helper()
	target, err := ParseTarget(authority, 443)
	if err != nil {
		t.Fatalf("%s: %v", authority, err)
	}
	return target
}

func TestGrant(t *testing.T) {
	for _, c := range []struct {
		item, target string
		want         Grant
	}{
		{"example.com", "example.com:80", Exact},
		{"Example.COM.", "EXAMPLE.com.", Exact},
		{"example.com", "example.com:22", Nothing},
		{"example.com", "www.example.com", Nothing},
		{"example.com:8443", "example.com", Nothing},
		{"example.com:8443", "example.com:8443", Exact},
		{"*.example.com", "a.b.example.com", PublicOnly},
		{"*.example.com", "example.com", Nothing},
		{"*.example.com", "badexample.com", Nothing},
		{"*.example.com", "a.example.com.test", Nothing},
		{"https://user:pw@example.com/a@b?c#d", "example.com", Exact},
		{"https://example.com:8443/a", "example.com:8443", Exact},
		{"example.com/simple/", "example.com", Exact},
		{"10.0.0.1", "[::ffff:10.0.0.1]", Exact},
		{"fd00:0::1", "[fd00::1]:80", Exact},
		{"[fd00::1]:81", "[fd00::1]:81", Exact},
		{"localhost:5432", "localhost:5433", Nothing},
	} {
		if got := policyOf(t, c.item).Grant(targetOf(t, c.target)); got != c.want {
			t.Errorf("%s gives %s grant %d, want %d", c.item, c.target, got, c.want)
		}
	}
}

func TestRefusedPatterns(t *testing.T) {
	for item, want := range map[string]string{
		"*": "network: public", "a.*.com": "wildcard", "*example.com": "wildcard", ".example.com": "wildcard", "*.10.0.0.1": "wildcard",
		"10.0.0.0/8": "range", "localhost": "localhost:5432", "example.com:0": "port", "example.com:https": "port", "example.com:65536": "port",
		"a.com b.com": "line of its own", "https://a.com/ b.com": "line of its own", "- a.com": "no dash", "bücher.example": "xn--", "\u212aey.com": "xn--",
		"127.1": "not a host", "2130706433": "not a host", "0x7f000001": "not a host", "0177.0.0.1": "not a host",
		"fe80::1%eth0": "not a host", "a..com": "not a host", "https://u:hunter2@": "not a host",
	} {
		if _, err := ParsePattern(item); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", item, err, want)
		}
	}
}

func TestClassify(t *testing.T) {
	for want, addresses := range map[Class]string{
		Public: "1.2.3.4 172.32.0.1 168.63.129.17 223.255.255.255 ::ffff:1.2.3.4 2a00::1 64:ff9b::1.2.3.4",
		Special: "0.0.0.0 127.0.0.2 10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 198.19.0.1 203.0.113.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::1.2.3.4 64:ff9b::10.0.0.1 2002:102:304:: 2001::1 2001:db8::1 100::1",
		LinkLocal: "169.254.169.254 168.63.129.16 100.100.100.200 fe80::1 fe80::1%lo fd00:ec2::254 ::ffff:169.254.169.254 " +
			"::ffff:168.63.129.16 ::169.254.0.1 64:ff9b::169.254.169.254 2002:a9fe:a9fe::",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := Classify(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s is of class %d, want %d", address, got, want)
			}
		}
	}
}

func TestWhichAddressesAreDialled(t *testing.T) {
	listed := policyOf(t, "mirror.test", "*.wild.test", "10.0.0.1", "169.254.0.1")
	public := Policy{Patterns: listed.Patterns, Public: true}
	for _, c := range []struct {
		policy        Policy
		host, address string
		want          bool
	}{
		{Policy{}, "a.test", "1.2.3.4", false},
		{listed, "mirror.test", "10.9.9.9", true},
		{listed, "mirror.test", "169.254.0.1", false},
		{listed, "mirror.test", "168.63.129.16", false},
		{listed, "a.wild.test", "1.2.3.4", true},
		{listed, "a.wild.test", "10.0.0.1", false},
		{listed, "10.0.0.1", "10.0.0.1", true},
		{listed, "169.254.0.1", "169.254.0.1", true},
		{public, "a.test", "1.2.3.4", true},
		{public, "a.test", "::ffff:127.0.0.1", false},
		{public, "10.0.0.2", "10.0.0.2", false},
		{public, "mirror.test", "10.9.9.9", true},
	} {
		target := targetOf(t, c.host)
		if err := c.policy.Grant(target).Check(target, netip.MustParseAddr(c.address)); (err == nil) != c.want {
			t.Errorf("%s at %s: %v, want allowed = %t", c.host, c.address, err, c.want)
		}
	}
	if Unlisted(targetOf(t, "169.254.169.254")).Listable {
		t.Error("a metadata address would be proposed for allow-hosts")
	}
}

// The matcher works on text. It must agree with a model that works on labels,
// however each side is spelt. The labels are each other's endings.
func TestMatcherAgreesWithLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 443))
	labels := func() (name []string) {
		for range 1 + random.IntN(3) {
			name = append(name, []string{"a", "ba", "b-a"}[random.IntN(3)])
		}
		return name
	}
	spell := func(name []string) string {
		return strings.Map(func(r rune) rune {
			return []rune(string(r) + strings.ToUpper(string(r)))[random.IntN(2)]
		}, strings.Join(name, ".")) + []string{"", "."}[random.IntN(2)]
	}
	ports, matches := []string{"", ":80", ":443", ":8443"}, 0
	for range 50_000 {
		listed, asked, wildcard := labels(), labels(), random.IntN(2)
		listedPort, askedPort := ports[random.IntN(4)], ports[1+random.IntN(3)]
		extra := len(asked) - len(listed)
		want := extra >= 0 && (extra > 0) == (wildcard == 1) && slices.Equal(asked[extra:], listed) &&
			(listedPort == askedPort || listedPort == "" && askedPort != ":8443")
		item, target := []string{"", "*."}[wildcard]+spell(listed)+listedPort, spell(asked)+askedPort
		if got := policyOf(t, item).Grant(targetOf(t, target)) != Nothing; got != want {
			t.Fatalf("%s matches %s: %t, want %t", item, target, got, want)
		} else if got {
			matches++
		}
	}
	if matches < 500 {
		t.Errorf("only %d cases matched", matches)
	}
}

// What a warning proposes must allow the host, and be safe to print and to paste.
func FuzzEntryAllowsItsTarget(f *testing.F) {
	for _, seed := range []string{"Example.com.:443", "[::ffff:1.2.3.4]:22", "[fd00::1]", "localhost:80", "https://*.a.b/c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParsePattern(text) // must not panic
		target, err := ParseTarget(text, 443)
		if err != nil {
			return
		}
		entry := target.Entry()
		if policyOf(t, entry).Grant(target) != Exact || strings.Trim(entry, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") != "" {
			t.Errorf("%q gives the entry %q", text, entry)
		}
	})
}
