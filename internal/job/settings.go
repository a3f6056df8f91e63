package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/layout"
)

func (j *job) findWorkspace(context.Context) (err error) {
	j.workspace, err = layout.FindWorkspace(j.Settings.Workspace, j.outer)
	return err
}

// loadProfile completes the settings. They do not change after it.
func (j *job) loadProfile(ctx context.Context) (err error) {
	if file := j.Settings.ProfilePath(); file != "" {
		data, err := j.readTrusted(ctx, file, config.MaxProfileSize)
		if err != nil {
			return fmt.Errorf("profile: %w", err)
		}
		profile, err := config.ParseProfile(file, data)
		if err != nil {
			return err
		}
		if len(j.Argv) > 0 {
			profile.Omit("run") // a command line beats it, as a flag would
		}
		if err := j.Settings.Apply(profile); err != nil {
			return err
		}
	}
	j.dir, err = j.workspace.WorkingDirectory(j.Settings.WorkingDirectory, !j.Action)
	return err
}

func (j *job) checkCommand(context.Context) error {
	switch hasScript := j.Settings.Script != ""; {
	case j.hasAgent():
	case hasScript && len(j.Argv) > 0:
		return errors.New("both --run and a command after -- were given; keep one")
	case !hasScript && j.Action:
		return errors.New("there is nothing to run; set the input run, or agent")
	case !hasScript && len(j.Argv) == 0:
		return errors.New("there is nothing to run; try `infraweaver run -- git status`, or --run 'a script'")
	}
	return nil
}
