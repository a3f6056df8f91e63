package release

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

func TestEveryPageAndPackageHasItsRow(t *testing.T) {
	root := os.DirFS("../..")
	check := func(table, pattern string, entry func(name string) string) {
		text, err := fs.ReadFile(root, table)
		names, _ := fs.Glob(root, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s for %s: %d found, %v", table, pattern, len(names), err)
		}
		for _, name := range names {
			if !strings.Contains(string(text), entry(name)) {
				t.Errorf("%s has no row for %s", table, name)
			}
		}
	}
	check("README.md", "docs/*.md", func(page string) string { return "](" + page + ") |" })
	check("docs/architecture.md", "internal/*", func(dir string) string { return "`" + path.Base(dir) + "`" })
}
