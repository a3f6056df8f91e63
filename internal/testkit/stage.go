package testkit

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// CheckoutHeader is CheckoutToken in the form that git's config holds.
func CheckoutHeader() string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + CheckoutToken))
}

func (r *Runner) mountFileSystems() {
	r.t.Helper()
	if r.has(NoOverlay) {
		layers := r.Root
		r.mount("overlay", r.Root, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s",
			r.Mkdir(layers+"/lower"), r.Mkdir(layers+"/upper"), r.Mkdir(layers+"/work")))
	}
	if r.has(NoIDMap) {
		dir := r.Mkdir(filepath.Dir(r.Workspace))
		r.mount("ramfs", dir, "mode=755")
		Must(r.t, os.Chown(dir, r.UID, r.GID))
	}
}

func (r *Runner) mount(fstype, target, data string) {
	r.t.Helper()
	NeedRoot(r.t)
	Must(r.t, mount(fstype, target, fstype, 0, data))
	r.mounts = append(r.mounts, target)
}

func (r *Runner) stageFiles() {
	r.t.Helper()
	for _, dir := range []string{r.Workspace, r.Temp + "/_github_home", r.Temp + "/_runner_file_commands"} {
		r.Mkdir(dir)
	}
	for path, content := range map[string]string{
		r.Temp + "/0e5c1b7a-earlier-step.sh":            "deploy --key " + ScriptSecret + "\n",
		r.fileCommand("set_output_earlier"):             "key=" + ScriptSecret + "\n",
		r.Actions + "/actions/checkout/v6/dist/post.js": "// runs after every step\n",
		r.ToolCache + "/acme/1.0.0/x64/bin/acme":        "#!/bin/sh\necho acme 1.0.0\n",
		r.Install + "/.credentials":                     `{"token":"` + RunnerIdentity + `"}`,
		r.Install + "/.credentials_rsaparams":           `{"d":"` + RunnerIdentity + `"}`,
		r.Install + "/.runner":                          `{"workFolder":"` + filepath.Dir(r.Temp) + `"}`,
		r.Install + "/bin/Runner.Worker":                "#!/bin/sh\n",
		r.Home + "/.bashrc":                             "# read by later steps\n",
		r.Home + "/.npmrc":                              "//registry.example.com/:_authToken=" + HomeSecret + "\n",
		r.Home + "/.ssh/id_ed25519":                     HomeSecret + "\n",
		r.Home + "/.docker/config.json":                 `{"auths":{"example.com":{"auth":"` + HomeSecret + `"}}}`,
	} {
		r.WriteFile(path, content)
	}
	r.SetEvent("push", `{"ref":"refs/heads/main","repository":{"full_name":"org/repo","default_branch":"main"},"sender":{"login":"maintainer","type":"User"}}`)
}

func (r *Runner) stageCheckout() {
	r.t.Helper()
	r.WriteFile("README.md", "# repo\n")
	r.WriteFile(".github/workflows/ci.yml", "on: push\n")
	r.Step(`git init -q -b main; git add -A; git commit -qm "First commit"`)

	config := "[remote \"origin\"]\n\turl = https://github.com/org/repo\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n[gc]\n\tauto = 0\n"
	header := "[http \"https://github.com/\"]\n\textraheader = AUTHORIZATION: basic " + CheckoutHeader() + "\n"
	if r.has(CheckoutV4) {
		config += header
	} else {
		const name = "/git-credentials-5d2f8c10.config"
		r.WriteFile(r.Temp+name, header)
		for _, at := range [][2]string{{r.Workspace, r.Temp}, {"/github/workspace", "/github/runner_temp"}} {
			for _, gitDir := range []string{"/.git", "/.git/worktrees/*"} {
				config += fmt.Sprintf("[includeIf \"gitdir:%s\"]\n\tpath = %s\n", at[0]+gitDir, at[1]+name)
			}
		}
	}
	r.WriteFile(".git/config", r.ReadFile(".git/config")+config)
}

// stampInOrder dates an add_path file a second after the one before it. Real
// steps are never within one tick of the file system's clock, as ours are.
func (r *Runner) stampInOrder(path string) {
	r.t.Helper()
	at := time.Now().Add(time.Duration(len(r.path))*time.Second - time.Hour)
	Must(r.t, os.Chtimes(path, at, at))
}

// userEnv is what a shell on a laptop has.
func (r *Runner) userEnv() map[string]string {
	env := map[string]string{"HOME": r.Home, "PATH": strings.Join(r.path, ":"), "LANG": "C.UTF-8"}
	maps.Copy(env, r.Env)
	return env
}

// jobEnv is what every step of the job has, less its file commands.
func (r *Runner) jobEnv() map[string]string {
	sha, _ := os.ReadFile(r.Path(".git/refs/heads/main")) // empty without a checkout
	env := map[string]string{
		"CI":                      "true",
		"GITHUB_ACTIONS":          "true",
		"GITHUB_ACTION":           "step",
		"GITHUB_ACTOR":            "maintainer",
		"GITHUB_TRIGGERING_ACTOR": "maintainer",
		"GITHUB_API_URL":          "https://api.github.com",
		"GITHUB_GRAPHQL_URL":      "https://api.github.com/graphql",
		"GITHUB_SERVER_URL":       "https://github.com",
		"GITHUB_EVENT_NAME":       r.eventName,
		"GITHUB_EVENT_PATH":       r.EventPath,
		"GITHUB_JOB":              "job",
		"GITHUB_REF":              "refs/heads/main",
		"GITHUB_REF_NAME":         "main",
		"GITHUB_REPOSITORY":       "org/repo",
		"GITHUB_REPOSITORY_OWNER": "org",
		"GITHUB_RUN_ATTEMPT":      "1",
		"GITHUB_RUN_ID":           "4200",
		"GITHUB_RUN_NUMBER":       "42",
		"GITHUB_SHA":              strings.TrimSpace(string(sha)),
		"GITHUB_WORKFLOW":         "CI",
		"GITHUB_WORKSPACE":        r.Workspace,
		"RUNNER_ARCH":             map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
		"RUNNER_ENVIRONMENT":      "github-hosted",
		"RUNNER_NAME":             "staged",
		"RUNNER_OS":               "Linux",
		"RUNNER_TEMP":             r.Temp,
		"RUNNER_TOOL_CACHE":       r.ToolCache,
		"RUNNER_WORKSPACE":        filepath.Dir(r.Workspace),
		"ACTIONS_RUNTIME_TOKEN":   RuntimeToken,
		"ACTIONS_RUNTIME_URL":     "https://pipelines.example.com/",
	}
	maps.Copy(env, r.userEnv())
	return env
}
