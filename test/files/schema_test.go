package files

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/infraweaver/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the snapshot of the tools' schemas")

// A changed contract must show in review.
func TestSchemaSnapshot(t *testing.T) {
	r := newRunner(t)
	addASTGrep(t, r)
	r.WriteFile("skills/example/SKILL.md", "---\ndescription: d\n---\n")
	var listed []*mcp.Tool
	for tool, err := range connect(t, r, "--skills", "skills").Tools(t.Context(), nil) {
		if testkit.Must(t, err); tool.Name != "run_shell" && !strings.HasPrefix(tool.Name, "task_") {
			listed = append(listed, tool)
		}
	}
	got, err := json.MarshalIndent(listed, "", "  ")
	testkit.Must(t, err)
	const file = "testdata/schemas.json"
	if got = append(got, '\n'); *update {
		testkit.Must(t, os.WriteFile(file, got, 0o644))
	}
	if want, err := os.ReadFile(file); string(got) != string(want) {
		t.Errorf("the tools differ from their snapshot (%v); if that is meant, run this test with -update:\n%s", err, got)
	}
}
