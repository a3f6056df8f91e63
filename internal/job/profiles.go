package job

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	"github.com/org/infraweaver/internal/config"
)

// listProfiles is a whole run of its own, which starts no sandbox.
func listProfiles(ctx context.Context, r Request) int {
	j := newJob(ctx, r)
	j.proceed(ctx, j.findWorkspace, j.placeResults, j.readEvent, j.printProfiles)
	j.windDown(ctx, j.emit, j.closeState)
	return j.outcome.code
}

// printProfiles lists them where the profile setting would look for them.
func (j *job) printProfiles(ctx context.Context) error {
	files, _, err := j.inBase(ctx, config.ProfileDir)
	if err != nil {
		return err
	}
	if files == nil {
		root, err := os.OpenRoot(j.workspace.Path) // no symbolic link leads out of it
		if err != nil {
			return fmt.Errorf("workspace: %w", err)
		}
		defer root.Close()
		files = root.FS()
	}
	return j.printProfilesIn(files)
}

func (j *job) printProfilesIn(files fs.FS) error {
	list, err := config.ListProfiles(files)
	if err != nil {
		return err
	}
	for _, warning := range list.Warnings {
		j.warnf("%s", warning)
	}
	names, err := json.Marshal(list.Names)
	if err != nil {
		return err
	}
	j.outcome.result = j.redactor.String(string(names))
	_, err = fmt.Fprintln(j.console.Stdout(), j.outcome.result)
	return err
}
