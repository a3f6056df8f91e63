package files

import (
	"slices"
	"strings"
	"testing"
)

func TestSkillsAreListedAndLoaded(t *testing.T) {
	r := newRunner(t)
	if listed := connect(t, r).tools(); slices.Contains(listed, "skill") {
		t.Errorf("with no skills: %v", listed)
	}
	r.WriteFile("skills/notes/SKILL.md", "---\nname: release-notes\ndescription: Writes release notes.\n---\nStart with the fixes.\n")
	r.WriteFile("skills/broken/SKILL.md", "---\nname: broken\n---\n")
	r.WriteFile(r.Home+"/mine/tidy/SKILL.md", "---\ndescription: Tidies up.\n---\nSee list.md.\n")
	r.WriteFile(r.Home+"/mine/tidy/list.md", "sweep\n")
	elsewhere := r.WriteFile(r.Root+"/elsewhere/SKILL.md", "---\ndescription: outside-canary\n---\n")
	r.Step("mkdir skills/link skills/fifo; ln -s " + elsewhere + " skills/link/; mkfifo skills/fifo/SKILL.md")
	a := connect(t, r, "--skills", "skills,~/mine")

	instructions := a.InitializeResult().Instructions
	if !strings.Contains(instructions, "\n- release-notes: Writes release notes.\n- tidy: Tidies up.") ||
		strings.Contains(instructions, "fixes") || strings.Contains(instructions, "canary") {
		t.Errorf("the instructions are:\n%s", instructions)
	}
	a.ok("skill", args{"name": "release-notes"}).has("Start with the fixes.", r.Path("skills/notes"))
	a.refused("skill", args{"name": "broken"}, "there are: release-notes, tidy")
	dir := data[struct{ Path string }](a.ok("skill", args{"name": "tidy"})).Path
	a.read(dir + "/list.md").is("1\tsweep")
	a.refused("write_file", args{"path": dir + "/new", "content": ""}, "read-only")

	a.Leave().Says("skills/broken is skipped: its front matter has no description", "skills/link is skipped", "skills/fifo is skipped")
	r.CLI("run", "--skills", "missing", "--", "true").Exits(125).Says(`skills: "missing"`)
}

func TestAllowedToolsNarrowTheSession(t *testing.T) {
	r := newRunner(t)
	r.WriteFile("skills/narrow/SKILL.md", "---\ndescription: d\nallowed-tools: read_file, stat, run_shell(echo:*), WebFetch\n---\n")
	r.WriteFile("skills/reader/SKILL.md", "---\ndescription: d\nallowed-tools: [read_file]\n---\n")
	r.WriteFile("skills/open/SKILL.md", "---\ndescription: d\n---\n")
	a := connect(t, r, "--skills", "skills", "--tool-rules", "deny stat")
	write := args{"path": "new", "content": ""}

	a.ok("skill", args{"name": "narrow"}).has("limited to read_file, stat, run_shell(echo:*), skill.")
	a.read("skills/open/SKILL.md")
	a.refused("write_file", write, `the skill "narrow"`)
	a.refused("run_shell", args{"command": "echo; touch new"}, `the skill "narrow"`)
	a.refused("stat", args{"path": "."}, "deny stat")
	task := data[struct {
		ID string `json:"task_id"`
	}](a.ok("run_shell", args{"command": "echo started", "background": true}))
	a.ok("task_output", args{"task_id": task.ID, "wait": 60}).has("started")
	a.refused("skill", args{"name": "unknown"}, "no skill")
	a.refused("write_file", write, `the skill "narrow"`)

	a.ok("skill", args{"name": "reader"})
	a.refused("task_list", args{}, `the skill "reader"`)
	a.ok("skill", args{"name": "open"})
	a.ok("write_file", write)
	a.ok("skill", args{"name": "reader"})
	a.ok("skill", args{})
	a.ok("write_file", write)
}
