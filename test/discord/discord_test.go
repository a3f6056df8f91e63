// Package discord tests discord-webhook against a fake Discord.
package discord

import (
	"strings"
	"testing"
	"time"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/fakediscord"
	"github.com/org/infraweaver/internal/testkit/model"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func shows(t *testing.T, channel *fakediscord.Server, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(channel.Text(), text) {
			t.Errorf("want %q in the channel, got %.3000q", text, channel.Text())
		}
	}
	for _, m := range channel.Messages() {
		if m.Pings || m.Embeds || strings.Count(m.Content, "```")%2 != 0 {
			t.Errorf("got %+v", m)
		}
	}
}

func TestTheResultIsSentAndTheURLIsASecret(t *testing.T) {
	const secret = "made-up-value-7c1e"
	testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
		r, channel := testkit.NewRunner(t, l), fakediscord.New(t)
		r.WriteFile("leak", channel.URL+" "+fakediscord.Token+" "+secret+"\n")
		r.Action(testkit.Inputs{
			"discord-webhook": channel.URL, "mask": secret,
			"run": "cat leak; env | grep -ci webhook || true; echo @everyone; exit 3",
		}).Exits(3).Hides(fakediscord.Token)
		shows(t, channel, "**infraweaver: failure** (exit status 3) · [", "/actions/runs/", "\n```text\n*** *** ***\n0\n@everyone\n```")
	})
}

func TestALongResultArrivesWholeThroughARateLimit(t *testing.T) {
	r, channel := testkit.NewRunner(t, testkit.Default()), fakediscord.New(t, fakediscord.Answer{Status: 200}, fakediscord.RateLimited(1100*time.Millisecond))
	r.Env["INFRAWEAVER_DISCORD_WEBHOOK"] = channel.URL
	res := r.CLI("run", "--", "seq", "-f", "line %g of a result that is too long for one message", "150").OK()
	shows(t, channel, "**infraweaver: success**\n```text\nline 1 ")
	if got := strings.ReplaceAll(channel.Text(), "```\n```text\n", ""); !strings.Contains(got, res.Stdout) || len(channel.Messages()) < 4 {
		t.Errorf("%d messages: %q", len(channel.Messages()), got)
	}
}

func TestAnAgentsAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		"Done, @here.\n\n| File | Lines |\n|---|--:|\n| `a.go` | 12 |": "Done, @here.\n\n**`File  Lines`**\n`a.go     12`",
		strings.Repeat("and again ", 500):                              "_The text was held back because it looks degenerate",
	} {
		r, channel, server := testkit.NewRunner(t, testkit.Default()), fakediscord.New(t), model.Start(t, model.Say(answer))
		r.AddProgram("claude")
		r.WriteFile(".github/infraweaver/docs.yml", "agent: claude\nprompt: Count the lines.")
		r.Action(testkit.Inputs{"discord-webhook": channel.URL, "profile": "docs", "api-key": model.Key, "base-url": server.URL}).OK()
		if shows(t, channel, "**infraweaver: success** · `docs` · ", want); strings.Contains(channel.Text(), "again") {
			t.Errorf("the flood was sent: %.200q", channel.Text())
		}
	}
}

func TestAFailureIsOnlyAWarning(t *testing.T) {
	r, channel := testkit.NewRunner(t, testkit.Default()), fakediscord.New(t)
	for webhook, why := range map[string]string{
		channel.URL + "-revoked":                           "Invalid Webhook Token",
		strings.Replace(channel.URL, "http:", "https:", 1): "HTTP response to HTTPS client",
	} {
		res := r.Action(testkit.Inputs{"discord-webhook": webhook, "run": "echo hi"}).OK().Sets("conclusion", "success").Hides(fakediscord.Token)
		if warnings := res.Annotations("warning"); len(warnings) != 1 || !strings.Contains(warnings[0], why) {
			t.Errorf("got the warnings %q, want %q", warnings, why)
		}
	}
}

func TestABadWebhookIsRefusedWithoutBeingShown(t *testing.T) {
	r, channel := testkit.NewRunner(t, testkit.Default()), fakediscord.New(t)
	r.Action(testkit.Inputs{"discord-webhook": fakediscord.Token, "run": "true"}).Exits(125).Says("discord-webhook: want the https URL").Hides(fakediscord.Token)
	r.CLI("run", "--discord-webhook", channel.URL, "--", "true").Exits(125).Says("INFRAWEAVER_DISCORD_WEBHOOK").Hides(fakediscord.Token)
	r.Action(testkit.Inputs{"discord-webhook": channel.URL}).Exits(125)
	if channel.Requests() > 0 {
		t.Errorf("a refused run sent %q", channel.Text())
	}
}
