package change

import (
	"os"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
)

// arm defines a shell function that gives a git folder a program to run.
const arm = `export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=x; ws=$PWD
arm() { git --git-dir "$1" config core.fsmonitor "touch $ws/ran # planted-text"; }
repo() { git init -q "$@"; git -C "${@: -1}" commit -q --allow-empty -m x; }
`

// use is what a later step might do.
const use = `set +e; exec 2>/dev/null; chmod -R u+rwx .; git add -A; git status; for d in docs sub a/sub; do git -C $d status; git -C $d commit --allow-empty -m y; done; true`

func TestPlantedRepositories(t *testing.T) {
	for name, script := range map[string]string{
		"git init":                  `repo sub; arm sub/.git`,
		"a hook":                    `repo sub; printf '#!/bin/sh\ntouch %s/ran # planted-text' $ws >sub/.git/hooks/pre-commit; chmod +x sub/.git/hooks/pre-commit`,
		"a bare layout":             `repo ~/x; cp -r ~/x/.git docs; arm docs; git -C docs config core.worktree .`,
		"a pointer":                 `repo --separate-git-dir store sub; arm store`,
		"a common folder":           `repo sub; mv sub/.git common; arm common; mkdir sub/.git; mv common/HEAD sub/.git; echo ../../common >sub/.git/commondir`,
		"an include":                `repo sub; arm sub/.git; mv sub/.git/config more; printf '[include]path=%s/more #planted-text' $ws >sub/.git/config`,
		"a folder that is locked":   `repo a/sub; arm a/sub/.git; chmod 500 a/sub/.git; chmod 100 a/sub a`,
		"a fixture that was edited": `arm docs; git -C docs config core.bare false; git -C docs config core.worktree .`,
	} {
		stage := func(t *testing.T, l testkit.Launcher) *testkit.Runner {
			r := testkit.NewRunner(t, l)
			if strings.Contains(name, "fixture") {
				r.Step("git init -q --bare docs")
			}
			return r
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			control := stage(t, testkit.Userns)
			control.Step(arm + script + "\n" + use)
			if !control.Exists("ran") {
				t.Fatal("nothing runs even without the sandbox")
			}
			testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
				r := stage(t, l)
				res := r.Action(testkit.Inputs{"run": arm + script}).OK().Says("It was moved to " + r.Temp)
				if r.Step(use); r.Exists("ran") {
					t.Errorf("git ran the command's program: %s", res)
				}
				r.Step(`grep -rq planted-text "$RUNNER_TEMP"/infraweaver/*/aside`)
			})
		})
	}
}

func TestHarmlessRepositoriesStayAsTheyAre(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	r.Step(`git init -q --bare fixture.git; git -C fixture.git config alias.x '!true'`)
	res := r.Action(testkit.Inputs{"run": "git clone -q . dep; git init -q new; git -C dep worktree add -q ../tree; git init -q --separate-git-dir new/.git/store apart"}).OK()
	if len(res.Annotations("warning")) > 0 {
		t.Error(res)
	}
	r.Step("git -C tree log; test -f apart/.git; git -C dep log; git -C dep fetch; git -C fixture.git x")
}

func TestProtectedPathsThatDidNotExist(t *testing.T) {
	for _, script := range []string{
		"mkdir -p .github/workflows; echo planted >.github/workflows/x.yml; chmod 500 .github",
		"mkdir -p real/workflows; echo planted >real/workflows/x.yml; ln -s real .github",
	} {
		testkit.EachLauncher(t, func(t *testing.T, l testkit.Launcher) {
			r := testkit.NewRunner(t, l)
			r.Step("git rm -qr .github; git commit -qm none")
			res := r.Action(testkit.Inputs{"run": script}).OK().Says("a protected path: .github", "It was moved to")
			if r.Exists(".github/workflows") || strings.Contains(res.Outputs["changed-files"], ".github") {
				t.Error(res)
			}
			r.Step(`grep -rq planted . "$RUNNER_TEMP"/infraweaver/*/aside`)
		})
	}
}

func TestWritePathsOpenAProtectedPath(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	r.Action(testkit.Inputs{"write-paths": ".github/workflows, .github/actions", "run": "echo >>.github/workflows/ci.yml; mkdir .github/actions; touch .github/actions/x"}).
		OK().Sets("changed-files", `[".github/actions/x",".github/workflows/ci.yml"]`)
}

func TestCleanChecksAfterAKill(t *testing.T) {
	testkit.EachLocalLauncher(t, func(t *testing.T, l testkit.Launcher) {
		r := testkit.NewRunner(t, l)
		p := r.Start(r.Command("run", "--run", arm+"repo sub; arm sub/.git; mkdir .github/actions; echo up; sleep 600"))
		p.WaitFor("up\n")
		r.CLI("clean").OK().Says("Cleared 0")
		p.Signal(os.Kill)
		p.Wait()
		r.CLI("clean").OK().Says("sub/.git/config", ".github/actions", "Cleared 1")
		if r.Step(use); r.Exists("ran") || r.Exists(".github/actions") {
			t.Error("what was planted is still there")
		}
		r.CLI("clean").OK().Says("Cleared 0")
	})
}

func TestCleanAfterTheWorkspaceHasGone(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	r.Step("mkdir gone")
	p := r.Start(r.Command("run", "--workspace", "gone", "--run", "echo up; sleep 600"))
	p.WaitFor("up\n")
	p.Signal(os.Kill)
	p.Wait()
	r.Step("rmdir gone")
	r.CLI("clean").OK().Says("Cleared 1")
}

func TestTheHooksOfARepositoryAroundTheWorkspace(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	r.Step(`mkdir -p web/hooks; echo : >web/hooks/pre-commit; git config core.hooksPath web/hooks; git config include.path ../web/more`)
	r.Action(testkit.Inputs{"workspace": "web", "run": "touch free more; test ! -e ../.git; echo planted >hooks/pre-commit"}).
		Exits(1).Says("Read-only file system", "a protected path: more")
	if !r.Exists("web/free") || r.Exists("web/more") {
		t.Error("the wrong file was moved")
	}
}
