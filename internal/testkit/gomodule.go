package testkit

import (
	"archive/zip"
	"bytes"
	"io"
	"os/exec"
	"strings"
)

// StageGoModule leaves what actions/setup-go does, and commits a module with a
// test. Its one dependency can be downloaded only outside the sandbox.
func (r *Runner) StageGoModule() {
	r.t.Helper()
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	Must(r.t, err)
	installed := r.Mkdir(r.ToolCache+"/go/1.26.0") + "/x64"
	source := strings.TrimSpace(string(goRoot)) + "/."
	if exec.Command("cp", "-al", source, installed).Run() != nil {
		Must(r.t, removeAll(installed))
		Must(r.t, exec.Command("cp", "-r", source, installed).Run())
	}
	r.AddPath(installed + "/bin")

	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	file, err := files.Create("example.com/answer@v1.0.0/answer.go")
	Must(r.t, err)
	_, err = io.WriteString(file, "package answer\n\nconst Value = 42\n")
	Must(r.t, err)
	Must(r.t, files.Close())
	versions := r.Root + "/proxy/example.com/answer/@v/"
	r.WriteFile(versions+"v1.0.0.zip", archive.String())
	r.WriteFile(versions+"v1.0.0.mod", "module example.com/answer\n")
	r.WriteFile(versions+"v1.0.0.info", `{"Version":"v1.0.0"}`)
	r.Env["GOPROXY"], r.Env["GOSUMDB"], r.Env["GOTOOLCHAIN"], r.Env["CGO_ENABLED"] = "file://"+r.Root+"/proxy", "off", "local", "0"

	r.WriteFile("go.mod", "module example.com/app\n\ngo 1.22\n\nrequire example.com/answer v1.0.0\n")
	r.WriteFile("app.go", "package app\n\nimport \"example.com/answer\"\n\nconst Value = answer.Value\n")
	r.WriteFile("app_test.go", "package app\n\nimport \"testing\"\n\nfunc TestValue(t *testing.T) {\n\tif Value != 42 {\n\t\tt.Fail()\n\t}\n}\n")
	r.Step(`go mod tidy; go clean -modcache; git add -A; git commit -qm "Add the module"`)
}
