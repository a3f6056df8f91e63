package config

import (
	"net/netip"
	"net/url"
)

// Discord says where else the result goes.
type Discord struct {
	DiscordWebhook string
}

func (d *Discord) table() (string, []setting) {
	return "Discord", []setting{{
		name:   "discord-webhook",
		help:   "The URL of a Discord webhook, to which the result is also sent. A failure there is only a warning.",
		value:  scalar(&d.DiscordWebhook, "url", "the https URL that the channel's settings give for the webhook", parseWebhook),
		only:   Run,
		secret: true,
	}}
}

// parseWebhook takes plain HTTP only where the URL, which is the key, stays on this machine.
func parseWebhook(text string) (string, bool) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || len(u.Path) < 2 {
		return "", false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return text, u.Scheme == "https" || u.Scheme == "http" && address.IsLoopback()
}
