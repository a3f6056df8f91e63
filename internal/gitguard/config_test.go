package gitguard

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var configs = []string{
	"[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/r\n",
	"\ufeff[Core] Bare\r\n; comment\n[a.B]c=1 # no\n",
	"[a \"q\\\"x\\\\y\"]\nk = \" pad \" two  words\\\n more\\t\\n ; gone\nempty =\nsemi = \"a;b\"",
	"[includeIf \"gitdir:/x/.git\"]\n\tpath = /tmp/x.config\n",
}

func flatten(entries []entry) (list string) {
	for _, e := range entries {
		list += strings.ToLower(e.section) + "."
		if e.subsection != nil {
			list += *e.subsection + "."
		}
		if list += strings.ToLower(e.key); e.value != nil {
			list += "\n" + *e.value
		}
		list += "\x00"
	}
	return list
}

func TestGitReadsConfigAsWeDo(t *testing.T) {
	for _, text := range configs {
		entries, err := parseConfig(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		for _, form := range []string{text, string(renderConfig(entries))} {
			file := filepath.Join(t.TempDir(), "config")
			if err := os.WriteFile(file, []byte(form), 0o600); err != nil {
				t.Fatal(err)
			}
			if want, err := exec.Command("git", "config", "-z", "-l", "-f", file).Output(); err != nil || string(want) != flatten(entries) {
				t.Errorf("%q: git reads %q (%v), we read %q", form, want, err, flatten(entries))
			}
		}
	}
}

func FuzzConfigSurvivesRendering(f *testing.F) {
	for _, text := range configs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseConfig(text)
		again, err := parseConfig(string(renderConfig(entries)))
		if err != nil || flatten(again) != flatten(entries) {
			t.Errorf("%q became %q: %v", flatten(entries), flatten(again), err)
		}
	})
}

func TestAViewHasNoCredentials(t *testing.T) {
	entries, err := parseConfig(`[http "https://example.com/"]
		extraheader = AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46Y2FuYXJ5LWluLWhlYWRlcg==
		[remote "a"]
		url = https://user:canary-in-url@example.com/r?token=canary
		pushurl = https://canary-as-a-long-user-name@example.com/r
		[remote "b"]
		url = ssh://git@example.com/r
		[url "https://x:canary-in-section@example.com/"]
		insteadOf = https://example.com/
		[credential]
		helper = "!f() { echo password=canary-in-helper; }; f"`)
	if err != nil {
		t.Fatal(err)
	}
	want := "[remote \"a\"]\n\turl = https://example.com/r\n\tpushurl = https://example.com/r\n[remote \"b\"]\n\turl = ssh://git@example.com/r\n"
	if got := string(renderConfig(forView(entries))); got != want {
		t.Errorf("the view:\n%s", got)
	}
	for _, secret := range []string{"canary-in-header", "canary-in-url", "canary-as-a-long-user-name", "canary-in-section", "canary-in-helper"} {
		if !slices.Contains(secretsIn(entries), secret) {
			t.Errorf("%s is not among %q", secret, secretsIn(entries))
		}
	}
}

func TestWhatCountsAsACredential(t *testing.T) {
	const long = "a-name-of-twenty-four-ch"
	for config, want := range map[string]int{
		`[url "https://` + long + `@example.com/"] insteadOf = x`:                    1,
		`[remote "o"] url = https://` + long + `@example.com/` + long + `/_git/repo`: 0,
		`[core] askPass = /usr/bin/ssh-askpass`:                                      0,
	} {
		entries, err := parseConfig(config)
		if got := secretsIn(entries); err != nil || len(got) != want {
			t.Errorf("%s: got %q, %v", config, got, err)
		}
	}
}
