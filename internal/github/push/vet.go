// Package push publishes a change as a commit. Commits are made through the API without an author,
// so that GitHub signs them, and no ref is ever forced.
package push

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"
)

// Git's modes.
const (
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
)

// A File is one changed path. It comes from the sandbox, so nothing about it is taken on trust.
type File struct {
	Path    string
	Mode    string // the old one, if it is deleted
	Content []byte // of a link: its target
	Deleted bool
	Nested  bool // it lies in a submodule or another checkout
}

// Rules say what a change must not hold.
type Rules struct {
	Protected   []string        // relative to the repository
	Dirty       map[string]bool // the paths that differed from the commit before the run
	HoldsSecret func([]byte) bool
}

// Vet returns why files may not be pushed, or nil.
func (r Rules) Vet(files []File) error {
	for _, f := range files {
		lower := strings.ToLower(f.Path) // some file systems ignore case
		switch {
		case r.HoldsSecret([]byte(f.Path)):
			return errors.New("the name of a changed file holds a secret")
		case !fs.ValidPath(f.Path) || f.Path == "." || !utf8.ValidString(f.Path) || slices.Contains(strings.Split(lower, "/"), ".git"):
			return fmt.Errorf("%q is not a path that can be committed", f.Path)
		case slices.ContainsFunc(r.Protected, func(p string) bool { return overlap(lower, strings.ToLower(p)) }):
			return fmt.Errorf("%q is a protected path", f.Path)
		case f.Nested || !slices.Contains([]string{modeFile, modeExecutable, modeLink}, f.Mode):
			return fmt.Errorf("%q is a submodule, or lies in one", f.Path)
		case r.Dirty[f.Path]: // its content is more than the change
			return fmt.Errorf("%q was already modified or untracked before the run; have earlier steps leave it as committed, or ignore it", f.Path)
		case r.HoldsSecret(f.Content):
			return fmt.Errorf("%q holds a secret", f.Path)
		}
	}
	return nil
}

// overlap reports whether one path is, or lies in, the other.
func overlap(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
