// Package toolchain holds the one table of known toolchains: the variables
// that they need, and the folders where they and their caches live.
package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/paths"
)

// A Folder is an existing folder to show inside the sandbox, at the same path.
type Folder struct {
	Path        string
	CopyOnWrite bool // otherwise read-only
	Cache       bool // the tools must be able to write to it, or not find it at all
}

// Passes reports whether a known toolchain needs the variable.
func Passes(name string) bool {
	if strings.HasPrefix(name, "JAVA_HOME_") { // setup-java's JAVA_HOME_21_X64
		return true
	}
	return name != "" && slices.ContainsFunc(table, func(t toolchain) bool {
		return slices.Contains(t.variables, name) ||
			slices.ContainsFunc(t.places, func(p place) bool { return p.variable == name })
	})
}

// Folders returns the toolchain and cache folders that exist here, parents
// first. None is home or above it, and none lies in another that already shows it as needed.
func Folders(home string, getenv func(string) string) []Folder {
	home = filepath.Clean(home)
	var found []Folder
	for _, t := range table {
		for _, p := range t.places {
			for _, dir := range p.locations(home, getenv) {
				found = append(found, p.folders(dir, home)...)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Folder) int { return strings.Compare(a.Path, b.Path) })
	return withoutNested(found)
}

func (p place) locations(home string, getenv func(string) string) []string {
	if p.variable != "" {
		if value := getenv(p.variable); value != "" {
			return filepath.SplitList(value) // GOPATH is a list
		}
	}
	switch {
	case p.fallback == "":
		return nil
	case filepath.IsAbs(p.fallback):
		return []string{p.fallback}
	}
	if rest, isCache := strings.CutPrefix(p.fallback, ".cache/"); isCache && filepath.IsAbs(getenv("XDG_CACHE_HOME")) {
		return []string{filepath.Join(getenv("XDG_CACHE_HOME"), rest)}
	}
	return []string{filepath.Join(home, p.fallback)}
}

func (p place) folders(dir, home string) []Folder {
	dir = filepath.Clean(dir)
	if !filepath.IsAbs(dir) || !isFolder(dir) {
		return nil
	}
	shown := []string{dir}
	// Elsewhere than in the private HOME the tools could not write beside the parts.
	if len(p.parts) > 0 && (paths.Within(dir, home) || paths.Within(home, dir)) {
		shown = nil
		for _, part := range p.parts {
			if path := filepath.Join(dir, part); isFolder(path) {
				shown = append(shown, path)
			}
		}
	}
	var folders []Folder
	for _, path := range shown {
		if !paths.Within(home, path) {
			folders = append(folders, Folder{Path: path, CopyOnWrite: p.cache || paths.Within(path, home), Cache: p.cache})
		}
	}
	return folders
}

// Credentials returns the credential files that exist among the toolchains' folders.
func Credentials(home string, getenv func(string) string) []string {
	var files []string
	for _, t := range table {
		for _, p := range t.places {
			for _, dir := range p.locations(filepath.Clean(home), getenv) {
				if len(p.credentials) == 0 || !filepath.IsAbs(dir) || !isFolder(dir) {
					continue
				}
				for _, pattern := range p.credentials {
					matches, _ := fs.Glob(os.DirFS(dir), pattern) // the table's patterns are well formed
					for _, match := range matches {
						files = append(files, filepath.Join(dir, match))
					}
				}
			}
		}
	}
	return files
}

func withoutNested(sorted []Folder) []Folder {
	var kept []Folder
	for _, f := range sorted {
		i := slices.IndexFunc(kept, func(outer Folder) bool {
			return outer.Path == f.Path || paths.Within(f.Path, outer.Path) && (outer.CopyOnWrite || !f.CopyOnWrite)
		})
		if i < 0 {
			kept = append(kept, f)
			continue
		}
		kept[i].CopyOnWrite = kept[i].CopyOnWrite || f.CopyOnWrite
	}
	return kept
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
