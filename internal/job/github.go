package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/org/infraweaver/internal/github"
	"github.com/org/infraweaver/internal/github/trigger"
	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

const requestFile = plan.OwnDir + "/request"

// githubRun is the job's part in a run that an event may start and that may publish.
type githubRun struct {
	*github.Run      // nil for a plain run
	admitted    bool // false if only a profile was read

	parent   string          // the commit that was checked out when the command started
	dirty    map[string]bool // the paths that differed from it then
	messages []string        // of the commits made inside

	pointers     string // the submodules that differed from parent at the start
	movedPointer bool
}

func (j *job) usesGitHub() bool {
	s := j.Settings
	return j.hasAgent() || len(s.Publish) > 0 || s.Trigger != "" || s.PullRequest != 0
}

// readEvent comes before the profile, which may have to be read from a base commit.
func (j *job) readEvent(ctx context.Context) (err error) {
	if s := j.Settings; !j.usesGitHub() && s.Profile == "" && len(s.Skills) == 0 && !s.ListProfiles {
		return nil
	}
	j.github.Run, err = github.New(ctx, github.Options{
		Settings: &j.Settings.GitHub, Profile: j.Settings.Profile, Getenv: j.outer.Get, Workspace: j.workspace.Path,
		Redact: func(text string) string { return j.redactor.String(text) }, Log: githubLog{j},
		Dir: func() (string, error) {
			if err := j.openState(ctx); err != nil {
				return "", err
			}
			return j.state.TempDir("fetched")
		},
	})
	return err
}

type githubLog struct{ *job }

func (l githubLog) Noticef(format string, args ...any)  { l.noticef(format, args...) }
func (l githubLog) Warningf(format string, args ...any) { l.warnf(format, args...) }
func (l githubLog) Infof(format string, args ...any) {
	l.console.Infof("%s", l.redactor.String(fmt.Sprintf(format, args...)))
}

// inBase returns where a setting's path has to be read if the run concerns a pull request: in its
// base commit, whatever is checked out. base is nil for other runs, and for a path outside the workspace.
func (j *job) inBase(ctx context.Context, path string) (base fs.FS, name string, err error) {
	if j.github.Run == nil {
		return nil, "", nil
	}
	name = filepath.Clean(j.workspace.Abs(path))
	if r, err := paths.Resolve(name); err == nil && !paths.Within(name, j.workspace.Path) {
		name = r.Path
	}
	if name, err = filepath.Rel(j.workspace.Path, name); err != nil || !filepath.IsLocal(name) {
		return nil, "", err
	}
	base, err = j.github.Base(ctx)
	return base, name, err
}

// readTrusted reads a file that a setting names, and that a pull request must not choose.
func (j *job) readTrusted(ctx context.Context, path string, limit int64) ([]byte, error) {
	base, name, err := j.inBase(ctx, path)
	if err != nil {
		return nil, err
	} else if base == nil {
		return j.workspace.ReadFile(path, limit)
	}
	data, err := fs.ReadFile(base, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s in the pull request's base commit %.7s, from which it is read; merge it first, and update the pull request", name, j.github.Pull.Base)
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d KiB; make it smaller", name, limit>>10)
	}
	return data, err
}

// admit skips an event that may not start a run, and otherwise tells GitHub that one has begun.
func (j *job) admit(ctx context.Context) error {
	if !j.usesGitHub() {
		return nil
	}
	s, g := j.Settings, &j.github
	err := g.Admit(ctx, j.hasAgent() || len(s.Mask) > 0 || len(s.PassEnv) > 0 || s.IsSet("broker") || s.IsSet("discord-webhook"))
	if err == nil {
		g.admitted, err = true, g.Begin(ctx)
	}
	if reason, isSkip := errors.AsType[trigger.Skip](err); isSkip {
		g.admitted = false
		return skip{string(reason)}
	}
	return errors.Join(err, ctx.Err())
}

// briefAgent adds the request and its context to the prompt.
func (j *job) briefAgent(ctx context.Context) error {
	g := j.github
	if !j.hasAgent() || !g.admitted {
		return nil
	}
	j.agent.prompt.Request = g.Request
	if g.HasSubject() {
		d, err := g.Digest(ctx)
		if err != nil {
			return err
		}
		j.agent.prompt.Context = append(j.agent.prompt.Context, j.redactor.String(d.String()), g.Duties())
	}
	return nil
}

// placeRequest gives a script the request as a file, so that it never becomes shell text.
func (j *job) placeRequest(context.Context) error {
	if j.github.admitted {
		j.layout.Mounts = append(j.layout.Mounts, plan.Mount{Kind: plan.File, Target: requestFile, Content: []byte(j.github.Request)})
		j.env.Set("INFRAWEAVER_REQUEST_FILE", requestFile)
	}
	return nil
}
