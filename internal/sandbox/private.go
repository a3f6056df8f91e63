package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/org/infraweaver/internal/sandbox/plan"
)

// A Private is a folder on disk that only the commands which are given it can
// see, at plan.PrivateDir. It goes with the sandbox.
type Private struct {
	name string
	path string
	user plan.User
}

// NewPrivate makes an empty private folder.
func (s *Sandbox) NewPrivate() (*Private, error) {
	path, err := os.MkdirTemp(s.scratch, "private-")
	if err != nil {
		return nil, fmt.Errorf("create a private folder: %w", err)
	}
	p := &Private{name: filepath.Base(path), path: path, user: s.user}
	if s.OuterRoot {
		p.user = plan.User{}
	}
	return p, os.Chown(path, p.user.UID, p.user.GID)
}

// WriteFile puts a file into the folder. Call it before any command has had the folder.
func (p *Private) WriteFile(name string, content []byte) error {
	path := filepath.Join(p.path, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		return err
	}
	for ; len(path) > len(p.path); path = filepath.Dir(path) {
		if err := os.Lchown(path, p.user.UID, p.user.GID); err != nil {
			return err
		}
	}
	return nil
}
