// Package files tests the file, search and skill tools through a real MCP client.
package files

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/infraweaver/internal/testkit"
	"github.com/org/infraweaver/internal/testkit/mcpclient"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type args = mcpclient.Args

// An agent is a client of `infraweaver mcp`.
type agent struct {
	*mcpclient.Client
	t *testing.T
}

func newRunner(t *testing.T) *testkit.Runner { return testkit.NewRunner(t, testkit.Default()) }

// addASTGrep adds the program's own folder: the sandbox does not show where npm's link leads.
func addASTGrep(t *testing.T, r *testkit.Runner) {
	t.Helper()
	path, err := filepath.EvalSymlinks(testkit.Need(t, "ast-grep"))
	testkit.Must(t, err)
	r.AddPath(filepath.Dir(path))
}

func connect(t *testing.T, r *testkit.Runner, flags ...string) agent {
	t.Helper()
	return agent{mcpclient.Start(t, r, flags...), t}
}

type result struct {
	*mcp.CallToolResult
	t    *testing.T
	text string
}

// call may be used from any goroutine, and keeps an image.
func (a agent) call(tool string, arguments args) result {
	a.t.Helper()
	res, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		a.t.Errorf("%s: %v", tool, err)
		return result{&mcp.CallToolResult{IsError: true}, a.t, ""}
	}
	return result{res, a.t, res.Content[0].(*mcp.TextContent).Text}
}

// ok makes a call that must succeed.
func (a agent) ok(tool string, arguments args) result {
	a.t.Helper()
	res := a.call(tool, arguments)
	if res.IsError {
		a.t.Errorf("%s %.200v failed: %s", tool, arguments, res.text)
	}
	return res
}

// refused makes a call that must fail, and say why.
func (a agent) refused(tool string, arguments args, why string) {
	a.t.Helper()
	if res := a.call(tool, arguments); !res.IsError || !strings.Contains(res.text, why) {
		a.t.Errorf("%s %.200v: got %.500q, want an error with %q", tool, arguments, res.text, why)
	}
}

func (a agent) read(path string) result {
	a.t.Helper()
	return a.ok("read_file", args{"path": path})
}

// shell runs a script that must succeed.
func (a agent) shell(script string) result {
	a.t.Helper()
	return a.ok("run_shell", args{"command": script, "timeout": 600}).has("[exit code 0]")
}

func (a agent) tools() (names []string) {
	a.t.Helper()
	for tool, err := range a.Tools(a.t.Context(), nil) {
		testkit.Must(a.t, err)
		names = append(names, tool.Name)
	}
	return names
}

func (res result) is(want string) result {
	res.t.Helper()
	if res.text != want {
		res.t.Errorf("got %.2000q, want %q", res.text, want)
	}
	return res
}

func (res result) has(texts ...string) result {
	res.t.Helper()
	for _, text := range texts {
		if !strings.Contains(res.text, text) {
			res.t.Errorf("want %q in %.2000q", text, res.text)
		}
	}
	return res
}

// lacks looks at the structured content too.
func (res result) lacks(texts ...string) result {
	res.t.Helper()
	data, err := json.Marshal(res.StructuredContent)
	testkit.Must(res.t, err)
	for _, text := range texts {
		if strings.Contains(res.text+string(data), text) {
			res.t.Errorf("%q is in %.2000q or %.2000s", text, res.text, data)
		}
	}
	return res
}

func data[T any](res result) (value T) {
	res.t.Helper()
	encoded, err := json.Marshal(res.StructuredContent)
	testkit.Must(res.t, err)
	testkit.Must(res.t, json.Unmarshal(encoded, &value))
	return value
}

func holds(t *testing.T, r *testkit.Runner, name, want string) {
	t.Helper()
	if got := r.ReadFile(name); got != want {
		t.Errorf("%s holds %.500q, want %.500q", name, got, want)
	}
}
