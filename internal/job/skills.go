package job

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/skill"
)

type skills struct {
	skill.Set
}

// loadSkills reads them before any command can change them.
func (j *job) loadSkills(context.Context) error {
	for _, folder := range j.Settings.Skills {
		if err := j.loadSkillsOnDisk(folder); err != nil {
			return fmt.Errorf("skills: %q: %w", folder, err)
		}
	}
	for _, warning := range j.skills.Warnings {
		j.warnf("%s", warning)
	}
	return nil
}

func (j *job) loadSkillsOnDisk(folder string) error {
	r, err := j.workspace.Resolve(folder)
	if err != nil {
		return err
	}
	if r.Info == nil {
		return errors.New("there is no such folder; paths are relative to the workspace")
	}
	if paths.Within(r.Path, j.workspace.Path) {
		root, err := os.OpenRoot(j.workspace.Path) // no symbolic link leads out of it
		if err != nil {
			return err
		}
		defer root.Close()
		_, err = j.skills.Add(root.FS(), paths.Relative(j.workspace.Path, r.Path), j.workspace.Path)
		return err
	}
	added, err := j.skills.Add(os.DirFS(r.Path), ".", r.Path)
	for _, s := range added {
		j.Settings.ReadPaths = append(j.Settings.ReadPaths, s.Dir)
	}
	return err
}
