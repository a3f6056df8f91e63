package walk

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWalkListsWhatGitLists(t *testing.T) {
	root := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	write := func(name, content string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git("init", "-q")
	write(".git/info/exclude", "private\n")
	write(".gitignore", "\uFEFF*.log\r\n!keep.log\n# note\n/top\nbuild/\ndocs/**/*.pdf\nout/**\n!out/kept\n\\#hash\n"+
		"trail  \nspace\\ \n{a,b}\nv[[:digit:]]\n[bad\n**/deep/x\nq?\n")
	write("sub/.gitignore", "!again.log\n/local\n")
	for _, dir := range []string{"", "sub/", "sub/deep/", "docs/", "docs/in/", "out/", "build/"} {
		for name := range strings.SplitSeq("a,x,q1,v1,vx,top,kept,local,private,trail,space ,#hash,x.log,keep.log,again.log,m.pdf,[bad", ",") {
			write(dir+name, "")
		}
	}
	write("sub/build", "")
	write("{a,b}", "")

	want := strings.Split(strings.TrimSuffix(git("ls-files", "-z", "--others", "--exclude-standard"), "\x00"), "\x00")
	for _, below := range []string{"", "sub/deep/"} {
		files, err := Tree{Root: filepath.Join(root, below), Top: root}.Files(Glob{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for path := range files {
			got = append(got, strings.TrimPrefix(path, root+"/"))
		}
		slices.Sort(got)
		if want := slices.DeleteFunc(slices.Clone(want), func(p string) bool { return !strings.HasPrefix(p, below) }); !slices.Equal(got, want) {
			t.Errorf("below %q:\n got %q\nwant %q", below, got, want)
		}
	}
}

func TestGlob(t *testing.T) {
	tree := Tree{Root: "/w/src", Top: "/w"}
	for pattern, want := range map[string]bool{
		"": true, "*.go": true, "*.{md,go}": true, "pkg/*.go": true, "src/**/*.go": true, "pkg/": true,
		"*.md": false, "!*.go": false, "!pkg": false, "/a.go": false,
	} {
		if glob, err := ParseGlob(pattern); err != nil || glob.Selects(tree, "/w/src/pkg/a.go") != want {
			t.Errorf("%q: want %v, got the opposite or %v", pattern, want, err)
		}
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("*.log\n!keep.log\n/a/**/b/\n\\ \n[[:digit:]]", "a/x/b")
	f.Fuzz(func(t *testing.T, rules, path string) {
		// Whatever comes before it, the last rule decides.
		ig := (*ignores)(nil).with("/", []byte(rules+"\n!*\n"))
		name := filepath.Base(path)
		if name != "/" && ig.ignored("/"+path, name, true) {
			t.Errorf("%q is ignored", path)
		}
		(*ignores)(nil).with("/", []byte(rules)).ignored("/"+path, name, true)
	})
}
