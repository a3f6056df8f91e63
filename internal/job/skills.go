package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox/plan"
	"github.com/org/infraweaver/internal/skill"
)

const (
	// baseSkillsDir holds the skills of a base commit, whose files the workspace may lack or have changed.
	baseSkillsDir = plan.OwnDir + "/skills"
	// These bound what is copied there, which is held in memory.
	maxSkillEntries = 1000
	maxSkillBytes   = 8 << 20
)

type skills struct {
	skill.Set
	mounts []plan.Mount
	copied int // bytes
}

// loadSkills reads them before any command can change them.
func (j *job) loadSkills(ctx context.Context) error {
	for _, folder := range j.Settings.Skills {
		base, name, err := j.inBase(ctx, folder)
		switch {
		case err != nil:
		case base != nil:
			err = j.loadBaseSkills(base, name)
		default:
			err = j.loadSkillsOnDisk(folder)
		}
		if err != nil {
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

func (j *job) loadBaseSkills(base fs.FS, name string) error {
	added, err := j.skills.Add(base, name, "")
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such folder in the pull request's base commit, from which skills are read; merge it first")
	}
	for i, s := range added {
		added[i].Dir = path.Join(baseSkillsDir, s.Name)
		if err := j.skills.copy(base, s.Dir, added[i].Dir); err != nil {
			j.warnf("skill %s lacks some of its files: %v", s.Dir, err)
		}
	}
	return err
}

func (s *skills) copy(base fs.FS, from, to string) error {
	return fs.WalkDir(base, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		m := plan.Mount{Kind: plan.Folder, Target: path.Join(to, paths.Relative(from, name))}
		if !entry.IsDir() {
			m.Kind = plan.File
			if m.Content, err = fs.ReadFile(base, name); err != nil {
				return err
			}
		}
		if len(s.mounts) == maxSkillEntries || s.copied+len(m.Content) > maxSkillBytes {
			return fmt.Errorf("the skills of a base commit may have %d files and %d MiB in all", maxSkillEntries, maxSkillBytes>>20)
		}
		s.mounts, s.copied = append(s.mounts, m), s.copied+len(m.Content)
		return nil
	})
}

func (j *job) placeSkills(context.Context) error {
	j.layout.Mounts = append(j.layout.Mounts, j.skills.mounts...)
	return nil
}
