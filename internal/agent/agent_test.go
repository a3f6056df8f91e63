package agent

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/org/infraweaver/internal/redact"
)

func adapters(t testing.TB) (all []Adapter) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		a, err := Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, a)
	}
	return all
}

func TestPinnedVersionsAreTheTestedOnes(t *testing.T) {
	var tools struct{ Dependencies map[string]string }
	data, err := os.ReadFile("../../.ci/package.json")
	if err != nil || json.Unmarshal(data, &tools) != nil {
		t.Fatal("cannot read the test tools' versions", err)
	}
	manual, err := os.ReadFile("../../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range adapters(t) {
		if tested := tools.Dependencies[a.Package]; tested != a.Version || !strings.Contains(string(manual), a.Version) {
			t.Errorf("%s is pinned at %s, which the tests (%s) and the manual must share", a.Name, a.Version, tested)
		}
	}
}

func TestNoTokenIsInAnArgv(t *testing.T) {
	for _, a := range adapters(t) {
		r := a.start(launch{dirs: []string{"/w"}, broker: Endpoint{Token: "token-1"}, mcp: Endpoint{Token: "token-2"}})
		if args := strings.Join(r.args, " "); strings.Contains(args, "token-") {
			t.Errorf("%s %s", a.Name, args)
		}
	}
}

func TestARestrictedCLINamesNoSharedPlace(t *testing.T) {
	a := Agent{Adapter: gemini(), Dirs: []string{"/w"}}
	shared := []string{
		"HOME=/shared", "TMPDIR=/shared", "PATH=/shared/bin:/usr/bin", "NODE_OPTIONS=--require /shared/a.js", "LD_PRELOAD=/shared/a.so", "LANG=C",
	}
	c := a.command(launch{dirs: a.Dirs, restricted: true, env: shared}, nil)
	if all := strings.Join(append(c.Env, c.Dir), " "); strings.Contains(all, "/shared") || c.Dir == "/w" || !slices.Contains(c.Env, "LANG=C") {
		t.Errorf("it starts with %s", all)
	}
}

func TestDirs(t *testing.T) {
	if got := Dirs("/w", "/w/a/b"); !slices.Equal(got, []string{"/w", "/w/a", "/w/a/b"}) {
		t.Errorf("Dirs() = %q", got)
	}
}

func TestPromptOrderAndLimits(t *testing.T) {
	p := Prompt{File: "file", Text: "text", Request: "request", Context: []string{"context", " "}}
	if got := p.join("note"); got != "file\n\ntext\n\ncontext\n\nThe request that started this run:\n\nrequest\n\nnote" {
		t.Errorf("join() = %q", got)
	}
	if p.Check() != nil || (Prompt{Context: p.Context}).Check() == nil || (Prompt{File: strings.Repeat("x", MaxPrompt+1)}).Check() == nil {
		t.Error("want only the empty and the oversized prompt refused")
	}
}

func TestSchema(t *testing.T) {
	s, err := ParseSchema("type: object\nrequired: [n]\nproperties: {n: {type: integer}}")
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{
		`{ "n": 9007199254740993 }`:            `{"n":9007199254740993}`,
		"Here:\n```json\n{\"n\": 1}\n```\nBye": `{"n":1}`,
		`{"n": "1"}`:                           "",
		`{"n": 1} {"n": 2}`:                    "",
		"":                                     "",
	} {
		if got, err := s.check(answer); got != want || (err == nil) != (want != "") {
			t.Errorf("check(%q) = %q, %v; want %q", answer, got, err, want)
		}
	}
	for _, text := range []string{"schema.json", `{"type":`, `{"$ref":"#/missing"}`, `{"$schema":"http://json-schema.org/draft-04/schema#"}`, "null"} {
		if _, err := ParseSchema(text); err == nil {
			t.Errorf("ParseSchema(%q) accepted it", text)
		}
	}
}

const secret = "canary-7d02f1b9c4"

func transcribe(a Adapter, pieces ...string) (*transcript, string) {
	var shown strings.Builder
	t := &transcript{read: a.read, redact: redact.New([]string{secret}).String, show: &shown, raw: io.Discard}
	for _, piece := range pieces {
		_, _ = io.WriteString(t, piece)
	}
	t.close()
	return t, shown.String()
}

func TestShorteningCannotExposeHalfASecret(t *testing.T) {
	command := strings.Repeat("x", lineWidth-len("Bash ")-10) + secret
	_, shown := transcribe(claude(), fill(`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":%s}}]}}`, command))
	if !strings.HasSuffix(shown, "x***\n") {
		t.Errorf("the log shows %q", shown)
	}
}

func TestAHugeEventIsLeftOut(t *testing.T) {
	got, shown := transcribe(claude(), strings.Repeat("x", maxEvent), "y\n", `{"type":"result","subtype":"success","result":"Done."}`)
	if !strings.Contains(shown, "left out") || !got.finished || got.answer != "Done." {
		t.Errorf("the log shows %.200q, and the answer is %q", shown, got.answer)
	}
}

func FuzzTranscript(f *testing.F) {
	f.Add(`{"type":"message","role":"assistant","content":"a\u001b[2J`, `"}`+"\n"+`{"type":"result","status":"success"}`)
	f.Add(`{"type":"item.completed","item":{"type":"mcp_tool_call","result":{"content":[{"text":"a\rb"}]}}}`, "\nplain\x00")
	f.Add(`{"type":"tool_use","part":{"tool":"bash","state":{"input":7,`, `"output":"x"}}}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, adapter := range adapters(t) {
			_, split := transcribe(adapter, a, b)
			_, whole := transcribe(adapter, a+b)
			if split != whole || strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Errorf("%s: two writes gave %q, one gave %q", adapter.Name, split, whole)
			}
		}
	})
}

func TestClaudeReportsTheCostOfAResumedConversationAsATotal(t *testing.T) {
	got, _ := transcribe(claude(), `{"type":"result","total_cost_usd":1}`+"\n", `{"type":"result","total_cost_usd":3}`)
	if got.cost != 3 {
		t.Errorf("cost = %v", got.cost)
	}
}
