package job

import (
	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/files"
	"github.com/org/infraweaver/internal/tools"
)

// fileTools returns the file, search and skill tools. Their workers end with the sandbox.
func (j *job) fileTools() []tools.Tool {
	w := files.New(files.Options{
		Root: j.workspace.Path, Home: j.env.Get("HOME"), Path: j.env.Get("PATH"),
		Start: files.InSandbox(j.sandbox, j.env.List()), Redactor: j.redactor, ReadBeforeWrite: j.Settings.ReadBeforeWrite,
	})
	all := tools.ReadingTools(w)
	if j.layout.Modes.WorkspaceMode != config.WorkspaceReadOnly {
		all = append(all, tools.WritingTools(w)...)
	}
	if len(j.skills.Skills) > 0 {
		all = append(all, tools.SkillTool(&j.skills.Set))
	}
	return all
}
