package docker

import (
	"slices"
	"testing"
)

func TestPathsBecomeTheSteps(t *testing.T) {
	shim := []mount{{"/w/_temp", "/github/runner_temp"}, {"/w/_temp/_github_home", "/github/home"}, {"/w/r/r", "/github/workspace"}}
	env := environment{"HOSTNAME=1", "A=/github/workspace/x", "B=/github/workspaces", "C=see /github/home", "RUNNER_TEMP=/github/runner_temp"}
	if got := translate(env, shim, nil); !slices.Equal(got, environment{"A=/w/r/r/x", "B=/github/workspaces", "C=see /github/home", "RUNNER_TEMP=/w/_temp"}) {
		t.Errorf("on the host: %q", got)
	}
	job := findWorkFolderUser([]listed{{ID: "job", Mounts: []mount{{"/w", "/__w"}, {socketPath, socketPath}}}}, "/w/r/r")
	if got := translate(env, shim, job); got.get("A") != "/__w/r/r/x" || got.get("RUNNER_TEMP") != "/__w/_temp" {
		t.Errorf("in a container job: %q", got)
	}
}

func TestTheSystemsVariables(t *testing.T) {
	env := environment{"HOME=/home/runner", "PATH=" + imagePath, "JAVA_HOME=/from/setup-java"}
	env.addSystem("# image\nPATH=\"$HOME/.cargo/bin:/usr/bin\"\nJAVA_HOME=/usr/lib/jvm\nNVM_DIR=${HOME}/.nvm\n")
	if want := (environment{"HOME=/home/runner", "PATH=/home/runner/.cargo/bin:/usr/bin", "JAVA_HOME=/from/setup-java", "NVM_DIR=/home/runner/.nvm"}); !slices.Equal(env, want) {
		t.Errorf("got %q", env)
	}
	if got := prependLines("/usr/bin:/b", "/a\r\n/b\n"); got != "/b:/a:/usr/bin" {
		t.Errorf("PATH is %q", got)
	}
}

func TestTheRootfs(t *testing.T) {
	if h, err := chooseRootfs(RootfsAuto, "this is a container job"); err != nil || h.Rootfs != RootfsImage || len(h.Notices) != 1 {
		t.Errorf("auto: %v, %v", h, err)
	}
	if _, err := chooseRootfs(RootfsRunner, "this is a container job"); err == nil {
		t.Error("the image was taken for the runner")
	}
}
