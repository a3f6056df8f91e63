package files

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
)

func TestWriteMakeAndDelete(t *testing.T) {
	r := newRunner(t)
	r.Step("echo old >script; chmod 751 script; ln -s script link; echo kept >locked; chmod 444 locked")
	a := connect(t, r, "--read-before-write=false")

	a.ok("write_file", args{"path": "a/b/new", "content": "x\n"}).is("Created a/b/new (2 bytes).")
	a.ok("write_file", args{"path": "link", "content": "new"}).is("Wrote script (3 bytes).")
	a.ok("edit_file", args{"path": "script", "old_string": "new", "new_string": ""}).is("Replaced 1 match in script, at line 1.")
	a.ok("stat", args{"path": "script"}).has("script: file, 0 bytes, mode 0751, modified 20")
	a.ok("stat", args{"path": "link"}).has("link: symlink to script")
	a.refused("write_file", args{"path": "locked", "content": "x"}, "permission denied")
	holds(t, r, "locked", "kept\n")

	a.refused("mkdir", args{"path": "c/d", "recursive": false}, "no such file")
	a.ok("mkdir", args{"path": "c/d"}).is("Created c/d/.")
	a.ok("mkdir", args{"path": "c/d"}).is("c/d/ exists already.")
	a.ok("delete", args{"path": "link"}).is("Deleted the symlink link.")
	a.refused("delete", args{"path": "c"}, "set recursive")
	r.Step("ln -s ../../a c/d/to-a")
	a.ok("delete", args{"path": "c", "recursive": true})
	if got := r.Step("git status --porcelain --untracked-files=all"); got != "?? a/b/new\n?? locked\n?? script" {
		t.Errorf("the workspace has:\n%s", got)
	}
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	r := newRunner(t)
	r.WriteFile("f", "\uFEFFone\r\ncaf\xe9\r\ntwo\r\none")
	a := connect(t, r)
	a.read("f")
	a.refused("edit_file", args{"path": "f", "old_string": "one", "new_string": "1"}, "found 2 matches of old_string, at lines 1, 4")
	a.refused("edit_file", args{"path": "f", "old_string": "six", "new_string": "6"}, "found 0 matches")
	a.refused("edit_file", args{"path": "f", "old_string": "caf\uFFFD", "new_string": "x"}, "bytes that are not UTF-8")
	a.ok("edit_file", args{"path": "f", "old_string": "two\none", "new_string": "2\n3\none"})
	a.ok("edit_file", args{"path": "f", "old_string": "one", "new_string": "1", "replace_all": true}).is("Replaced 2 matches in f, at lines 1, 5.")
	holds(t, r, "f", "\uFEFF1\r\ncaf\xe9\r\n2\r\n3\r\n1")
}

func TestReadBeforeWrite(t *testing.T) {
	r := newRunner(t)
	r.WriteFile("f", "one\n")
	a := connect(t, r)
	write, edit := args{"path": "f", "content": "lost"}, args{"path": "f", "old_string": "\n", "new_string": "!\n"}

	a.ok("grep", args{"pattern": "one"})
	a.refused("write_file", write, "has not been read")
	a.refused("edit_file", edit, "has not been read")
	a.read("./f")
	a.shell("cp -p f /tmp/f; echo two >f; touch -r /tmp/f f") // the same size and time
	a.refused("write_file", write, "has changed since")
	a.refused("edit_file", edit, "has changed since")
	a.read("f")
	a.shell("touch f")
	a.ok("edit_file", edit)
	a.ok("edit_file", edit)
	holds(t, r, "f", "two!!\n")

	a.ok("write_file", args{"path": "new", "content": "1"})
	a.ok("write_file", args{"path": "new", "content": "2"})
}

func TestConcurrentEditsAllLand(t *testing.T) {
	r := newRunner(t)
	r.Step("mkdir d; seq -f 'old %g.' 0 99 >d/f; ln -s d link; ln -s d/f alias")
	a := connect(t, r)
	a.read("d/f")
	spellings := []string{"d/f", "./d//f", "link/f", "alias", "d/../d/f", r.Path("d/f")}
	var edits sync.WaitGroup
	var want strings.Builder
	for i := range 100 {
		fmt.Fprintf(&want, "new %d.\n", i)
		edits.Go(func() {
			a.ok("edit_file", args{"path": spellings[i%len(spellings)], "old_string": fmt.Sprintf("old %d.", i), "new_string": fmt.Sprintf("new %d.", i)})
			a.read("d/f")
		})
	}
	edits.Wait()
	holds(t, r, "d/f", want.String())
}

func TestAReaderNeverSeesHalfAWrite(t *testing.T) {
	r := newRunner(t)
	contents := []string{strings.Repeat("a", 300_000), strings.Repeat("b", 200_000)}
	path := r.WriteFile("f", contents[0])
	a := connect(t, r, "--read-before-write=false")
	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			if got, err := os.ReadFile(path); !slices.Contains(contents, string(got)) {
				t.Errorf("read %d bytes, %v", len(got), err)
				return
			}
		}
	})
	for i := range 30 {
		a.ok("write_file", args{"path": "f", "content": contents[i%2]})
	}
	done.Store(true)
	reader.Wait()
}

func TestWritingToolsAreListedOnlyWhereTheyCanWrite(t *testing.T) {
	r := newRunner(t)
	addASTGrep(t, r)
	for flag, writable := range map[string]bool{"--workspace-mode=scratch": true, "--workspace-mode=read-only": false, "--tool-mode=plan": false} {
		a := connect(t, r, flag, "--tool-rules", "allow write_file")
		listed := a.tools()
		for _, tool := range []string{"write_file", "edit_file", "ast_edit", "mkdir", "delete"} {
			if slices.Contains(listed, tool) != writable || !slices.Contains(listed, "read_file") {
				t.Errorf("%s lists %v", flag, listed)
			}
		}
		if res := a.call("write_file", args{"path": "new", "content": "x"}); res.IsError == writable || r.Exists("new") {
			t.Errorf("%s: %s", flag, res.text)
		}
		if writable {
			a.shell("cat new").has("x")
		}
	}
}

func TestASTEdit(t *testing.T) {
	r := newRunner(t)
	r.Env["PATH"] = r.Mkdir("empty") // the machine may have ast-grep in a system folder
	if listed := connect(t, r).tools(); slices.Contains(listed, "ast_edit") {
		t.Errorf("without ast-grep: %v", listed)
	}
	delete(r.Env, "PATH")
	addASTGrep(t, r)
	r.WriteFile("a.js", "// log(1)\r\nlog(a,\r\n  b);\r\nlog('log(2)');")
	r.WriteFile("b.go", "package b\n\nfunc f() { fmt.Println(x) }\n")
	r.WriteFile("notes.unknown", "log(1)")
	r.Step("chmod 750 a.js")
	a := connect(t, r)

	edit := args{"path": "a.js", "pattern": "log($$$A)", "replacement": "info($$$A)"}
	a.refused("ast_edit", edit, "has not been read")
	a.read("a.js")
	a.ok("ast_edit", edit).is("Replaced 2 matches in a.js.")
	holds(t, r, "a.js", "// log(1)\r\ninfo(a,\r\n  b);\r\ninfo('log(2)');")
	a.ok("stat", args{"path": "a.js"}).has("mode 0750")
	a.refused("ast_edit", edit, "found 0 matches")
	a.refused("ast_edit", args{"path": "a.js", "pattern": "a; b", "replacement": ""}, "cannot use the pattern")
	a.refused("ast_edit", args{"path": "a.js", "pattern": "info($A)", "replacement": "f($B)"}, "has $B and the pattern does not")

	a.read("b.go")
	a.ok("ast_edit", args{"path": "b.go", "pattern": "fmt.Println($A)", "replacement": "log.Print($A)"})
	holds(t, r, "b.go", "package b\n\nfunc f() { log.Print(x) }\n")
	a.read("notes.unknown")
	a.refused("ast_edit", args{"path": "notes.unknown", "pattern": "log($A)", "replacement": ""}, "knows no language")
}

// A program of that name on PATH may be the repository's own.
func TestASTGrepRunsInTheSandbox(t *testing.T) {
	r := newRunner(t)
	r.WriteFile("bin/ast-grep", "#!/bin/sh\nhostname; cat "+r.Home+"/.npmrc; exit 3\n")
	r.WriteFile("a.js", "f()")
	res := connect(t, r, "--path", "bin", "--read-before-write=false").call("ast_edit", args{"path": "a.js", "pattern": "f()", "replacement": ""})
	res.has("infraweaver\n", "No such file").lacks(testkit.HomeSecret)
}
