package job

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/org/infraweaver/internal/gitguard"
	"github.com/org/infraweaver/internal/output"
)

// reportVersion changes only when a field changes its meaning or goes.
const reportVersion = 1

// A report is the report-file. All text in it has been redacted.
type report struct {
	Version    int        `json:"version"`
	Conclusion conclusion `json:"conclusion"`
	ExitCode   int        `json:"exit-code"`
	Started    time.Time  `json:"started"`
	Seconds    float64    `json:"seconds"`
	Launcher   string     `json:"launcher,omitempty"`
	Rootfs     string     `json:"rootfs,omitempty"`
	Result     string     `json:"result"`
	Outputs    outputs    `json:"outputs"`

	Network   *networkReport  `json:"network,omitempty"`
	Resources *resourceReport `json:"resources,omitempty"`
	Usage     *agentUsage     `json:"usage,omitempty"`

	ChangedFiles []string           `json:"changed-files,omitzero"`
	Withheld     []string           `json:"withheld,omitempty"`
	Moved        []gitguard.Finding `json:"moved,omitempty"`
	Warnings     []string           `json:"warnings,omitempty"`
	Errors       []string           `json:"errors,omitempty"`
}

// outputs are the declared ones that the command set.
type outputs []output.Record

func (o outputs) MarshalJSON() ([]byte, error) {
	byName := make(map[string]string, len(o))
	for _, record := range o {
		byName[record.Name] = record.Value
	}
	return json.Marshal(byName)
}

func (j *job) wantsReport() bool { return j.Action || j.Report != "" }

// writeReport returns the file's path, or "" if there is none.
func (j *job) writeReport() (string, error) {
	file := j.Report
	if j.Action && j.state != nil {
		file = j.state.File("report.json")
	}
	if file == "" {
		return "", nil
	}
	r := &j.report
	r.Version, r.Conclusion, r.ExitCode, r.Result = reportVersion, j.outcome.conclusion, j.outcome.code, j.outcome.result
	r.Started, r.Seconds = j.started.UTC().Round(time.Millisecond), time.Since(j.started).Round(time.Millisecond).Seconds()
	r.Warnings, r.Errors = j.outcome.warnings, j.outcome.errors
	text, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = j.writeResult(file, append(text, '\n'))
	}
	if err != nil {
		return "", fmt.Errorf("write the report: %w", err)
	}
	return file, nil
}
