package trigger

import (
	"strings"
	"testing"
)

func TestRequest(t *testing.T) {
	for text, want := range map[string]string{
		"@Weaver go":                            "go",
		"(@weaver) go":                          "go",
		"@weaver":                               "",
		"Thanks.\r\n\r\n\t  @WEAVER: go\r\non":  "go\non",
		"one\r@weaver go":                       "go",
		"        @weaver go":                    "go",
		"> @weaver no\n\n@weaver go":            "go",
		"```\n@weaver no\n```\n@weaver go `a`":  "go `a`",
		"**@weaver** say \"hi\"\n```\nx\n```":   "say \"hi\"\n```\nx\n```",
		"it`s odd\n\n@weaver go, it`s all fine": "go, it`s all fine",
	} {
		if got, found := Request(text, "@weaver"); !found || got != want {
			t.Errorf("Request(%q) = %q, %t; want %q", text, got, found, want)
		}
	}
	for _, text := range []string{
		"@weaverdev go", "a@weaver.test", "@weaver-bot go", "@weaver/team", "https://example.com/@weaver", "@\u200bweaver go",
		"> @weaver go", "  >> @weaver go", "- > @weaver go", `type "@weaver go"`, "<blockquote>\n\n@weaver go</blockquote>",
		"`@weaver go`", "``a ` @weaver``", "`a\n@weaver`", "```\r\n@weaver go\r\n```", "~~~\n```\n@weaver go", "1. ```\n   @weaver go\n   ```",
		"<code>@weaver</code>", "<pre>\n@weaver", "<!-- @weaver go -->",
	} {
		if got, found := Request(text, "@weaver"); found {
			t.Errorf("Request(%q) = %q, want none", text, got)
		}
	}
}

func FuzzRequest(f *testing.F) {
	f.Add("/weave go")
	f.Add("a\r```\n/weave")
	f.Fuzz(func(t *testing.T, text string) {
		Request(text, "/weave")
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "\n> ").Replace(text)
		if _, found := Request(quoted, "/weave"); found {
			t.Errorf("quoting %q starts a run", text)
		}
	})
}
