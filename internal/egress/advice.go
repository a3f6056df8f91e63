package egress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/egress/hosts"
)

// mostAdvised bounds the hosts in one message; the report has them all.
const mostAdvised = 50

// Blocked returns the records with a request that was blocked. The list is never nil.
func Blocked(records []Record) []Record {
	return slices.DeleteFunc(append([]Record{}, records...), func(r Record) bool { return r.Blocked == 0 })
}

// Warning explains the blocks among records, or is empty. Its allow-hosts block
// starts with what is listed, so that it can replace the user's own.
func Warning(records []Record, listed []hosts.Pattern) string {
	var entries, reasons []string
	for _, r := range Blocked(records) {
		switch {
		case r.Listable:
			entries = append(entries, r.Entry())
		case r.Via == ViaBroker:
			reasons = append(reasons, fmt.Sprintf("the broker for %s: %s", r.Entry(), r.Reason))
		default:
			reasons = append(reasons, r.Reason)
		}
	}
	var parts []string
	if len(entries) > 0 {
		parts = append(parts, "The command asked for hosts that are not allowed. Allow those that you trust:\n"+block(listed, entries)+
			"\nOr fetch dependencies in an earlier step, outside the sandbox. To see all hosts in one run, set `network: public`.")
	}
	if len(reasons) > 0 {
		parts = append(parts, "Blocked:"+indented(reasons))
	}
	return strings.Join(parts, "\n")
}

// Learned returns the block that would allow what went through the proxy, or "" if listed does.
func Learned(records []Record, listed []hosts.Pattern) string {
	policy := hosts.Policy{Patterns: listed}
	var entries []string
	for _, r := range records {
		if r.Via == ViaProxy && r.Requests > r.Blocked && r.Host != Others && policy.Grant(r.target()) == hosts.Nothing {
			entries = append(entries, r.Entry())
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return "`network: public` let the command reach any public host. To allow only those that it used, replace that with:\n" + block(listed, entries)
}

// Failures says why forwarded ports could not be reached: their clients only see the connection close.
func Failures(records []Record) (messages []string) {
	for _, r := range records {
		if r.Via == ViaForward && r.Failed == r.Requests {
			messages = append(messages, fmt.Sprintf("allow-hosts: %s. Is the service running, with that port published on the runner?", r.Reason))
		}
	}
	return messages
}

func block(listed []hosts.Pattern, entries []string) string {
	text := "allow-hosts: |"
	for _, item := range listed {
		text += "\n  " + item.String()
	}
	return text + indented(entries)
}

func indented(lines []string) string {
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if more := len(lines) - mostAdvised; more > 0 {
		lines = append(lines[:mostAdvised], fmt.Sprintf("# and %d more, which the report lists", more))
	}
	return "\n  " + strings.Join(lines, "\n  ")
}
