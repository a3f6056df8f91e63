package job

import (
	"context"
	"errors"
	"strconv"

	"github.com/org/infraweaver/internal/output"
)

// setOutput has a built-in output set when the run ends. value must be redacted.
func (j *job) setOutput(name, value string) {
	j.outputs = append(j.outputs, output.Record{Name: name, Value: value})
}

// emit writes the report, the summary and the outputs.
func (j *job) emit(ctx context.Context) error {
	reportFile, err := j.writeReport()
	j.fail(ctx, err)
	if !j.Action {
		return nil
	}
	if err := j.console.AddSummary(j.renderSummary()); err != nil {
		j.warnf("%v", err)
	}
	declared, err := j.report.Outputs.MarshalJSON()
	j.setOutput("conclusion", string(j.outcome.conclusion))
	j.setOutput("exit-code", strconv.Itoa(j.outcome.code))
	j.setOutput("result", j.outcome.result)
	j.setOutput("log-file", j.streams.logFile)
	j.setOutput("report-file", reportFile)
	j.setOutput("outputs-json", string(declared))
	// The user's come last, and so beat a built-in one that a later release adds.
	for _, record := range append(j.outputs, j.report.Outputs...) {
		if setErr := j.console.SetOutput(record.Name, record.Value); setErr != nil {
			return errors.Join(err, setErr)
		}
	}
	return err
}
