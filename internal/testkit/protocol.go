package testkit

// This file is a model of the runner. It shares no code with the product, so
// that a mistake in one shows against the other.

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ParseRecords reads a GITHUB_OUTPUT, GITHUB_ENV or GITHUB_STATE file. The
// records before a malformed one hold.
func ParseRecords(text string) (map[string]string, error) {
	records := map[string]string{}
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		name, value, isPair := strings.Cut(lines[i], "=")
		switch {
		case lines[i] == "":
			continue
		case strings.Contains(name, "<<"):
			var delimiter string
			name, delimiter, _ = strings.Cut(lines[i], "<<")
			length := slices.Index(lines[i+1:], delimiter)
			if name == "" || delimiter == "" || length < 0 {
				return records, fmt.Errorf("line %d starts a record that has no name or no end", i+1)
			}
			value = strings.Join(lines[i+1:i+1+length], "\n")
			i += length + 1
		case !isPair:
			return records, fmt.Errorf("line %d is no record", i+1)
		}
		records[name] = value
	}
	return records, nil
}

// A WorkflowCommand is a line of the log that the runner acts on.
type WorkflowCommand struct {
	Name       string // in lower case
	Properties string // as written
	Data       string // unescaped
}

// ObeyedCommands lists the commands that the runner would obey in one stream.
func ObeyedCommands(stream string) []WorkflowCommand {
	var parser commandParser
	var obeyed []WorkflowCommand
	for _, line := range splitLines(stream) {
		if cmd, ok := parser.parse(line); ok {
			obeyed = append(obeyed, cmd)
		}
	}
	return obeyed
}

func splitLines(stream string) []string {
	if stream == "" {
		return nil
	}
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
	return strings.Split(strings.TrimSuffix(stream, "\n"), "\n")
}

type commandParser struct {
	stopToken string // while it is set, commands are stopped
}

func (p *commandParser) parse(line string) (WorkflowCommand, bool) {
	cmd := colonForm(line)
	if !p.knows(cmd.Name) {
		cmd = bracketForm(line)
	}
	switch {
	case !p.knows(cmd.Name):
		return cmd, false
	case p.stopToken != "":
		if cmd.Name == p.stopToken {
			p.stopToken = ""
		}
		return cmd, false
	case cmd.Name == "stop-commands":
		p.stopToken = strings.ToLower(cmd.Data)
	}
	return cmd, true
}

func (p *commandParser) knows(name string) bool {
	switch name {
	case "set-output", "save-state", "set-env", "add-path", "add-mask", "add-matcher", "remove-matcher",
		"debug", "notice", "warning", "error", "group", "endgroup", "echo", "stop-commands":
		return true
	}
	return name != "" && name == p.stopToken
}

// colonForm reads "::name properties::data", which must start the line.
func colonForm(line string) WorkflowCommand {
	rest, ok := strings.CutPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::")
	if !ok {
		return WorkflowCommand{}
	}
	return cutCommand(rest, "::")
}

// bracketForm reads "##[name properties]data", anywhere in the line.
func bracketForm(line string) WorkflowCommand {
	_, rest, _ := strings.Cut(line, "##[")
	return cutCommand(rest, "]")
}

func cutCommand(text, end string) WorkflowCommand {
	head, data, ok := strings.Cut(text, end)
	if !ok {
		return WorkflowCommand{}
	}
	name, properties, _ := strings.Cut(head, " ")
	data = strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%").Replace(data)
	return WorkflowCommand{Name: strings.ToLower(name), Properties: properties, Data: data}
}
