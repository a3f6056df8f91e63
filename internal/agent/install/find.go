package install

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/org/infraweaver/internal/paths"
)

// A Program is an executable outside the sandbox.
type Program struct {
	// Path holds no symbolic link.
	Path string
	// Root is what the sandbox has to show for it to work.
	Root string
}

// Find looks for a program on a PATH. One that lies in the workspace, or is
// reached through it, is the repository's code and does not count.
func Find(name, pathList, workspace string) (Program, bool) {
	for _, dir := range filepath.SplitList(pathList) {
		if !filepath.IsAbs(dir) {
			continue
		}
		found, err := paths.Resolve(filepath.Join(dir, name))
		if err == nil && isExecutable(found.Info) && !touches(found, workspace) {
			return Program{Path: found.Path, Root: rootOf(found.Path)}, true
		}
	}
	return Program{}, false
}

func isExecutable(info os.FileInfo) bool {
	return info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func touches(r paths.Resolved, dir string) bool {
	for _, link := range r.Links {
		if paths.Within(link.Path, dir) {
			return true
		}
	}
	return paths.Within(r.Path, dir)
}

// rootOf returns the outermost node_modules, since npm puts a package's dependencies beside it.
func rootOf(program string) string {
	if before, _, ok := strings.Cut(program, "/node_modules/"); ok {
		return before + "/node_modules"
	}
	return program
}
