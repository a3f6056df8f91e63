// Package skill reads skills: folders with a SKILL.md, whose front matter says
// what the instructions below it are for.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	// FileName marks a folder as a skill.
	FileName = "SKILL.md"
	// MaxSize is the size of the largest SKILL.md, which is returned whole.
	MaxSize = 64 << 10

	// The limits of the Agent Skills format.
	maxName        = 64
	maxDescription = 1024
)

// Skill is one SKILL.md.
type Skill struct {
	Name        string
	Description string // on one line
	// AllowedTools has items such as run_shell(git:*). Nil means that the skill
	// does not narrow the tools.
	AllowedTools []string
	Body         string
	Dir          string
}

type frontMatter struct {
	Name         string    `yaml:"name"`
	Description  string    `yaml:"description"`
	AllowedTools *toolList `yaml:"allowed-tools"`
}

// Parse reads a SKILL.md. A skill that states no name has its folder's.
func Parse(folder string, data []byte) (Skill, error) {
	if len(data) > MaxSize {
		return Skill{}, fmt.Errorf("it is larger than %d KiB; move details to other files in its folder", MaxSize>>10)
	}
	if !utf8.Valid(data) {
		return Skill{}, errors.New("it is not UTF-8")
	}
	head, body, err := split(strings.TrimPrefix(string(data), "\uFEFF"))
	if err != nil {
		return Skill{}, err
	}
	var front frontMatter
	if err := yaml.Unmarshal([]byte(head), &front); err != nil {
		return Skill{}, fmt.Errorf("its front matter is not valid: %w", err)
	}
	s := Skill{
		Name:        cmp.Or(front.Name, folder),
		Description: strings.Join(strings.Fields(front.Description), " "),
		Body:        strings.TrimSpace(body),
	}
	if front.AllowedTools != nil {
		s.AllowedTools = []string{}
		for _, item := range *front.AllowedTools {
			s.AllowedTools = append(s.AllowedTools, inOurNames(item))
		}
	}
	return s, s.validate()
}

// split returns the front matter with its first line, so that YAML's line
// numbers are the file's.
func split(text string) (head, body string, err error) {
	at := 0
	for line := range strings.Lines(text) {
		isFence := strings.TrimRight(line, " \t\r\n") == "---"
		if at == 0 && !isFence {
			break
		}
		if at > 0 && isFence {
			return text[:at], text[at+len(line):], nil
		}
		at += len(line)
	}
	return "", "", errors.New("it must start with front matter between two lines of ---")
}

func (s Skill) validate() error {
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case s.Name == "" || s.Name[0] == '.' || utf8.RuneCountInString(s.Name) > maxName || strings.ContainsFunc(s.Name, foreign):
		return fmt.Errorf("its name is %q; want up to %d letters, digits and hyphens", s.Name, maxName)
	case s.Description == "":
		return errors.New("its front matter has no description")
	case utf8.RuneCountInString(s.Description) > maxDescription:
		return fmt.Errorf("its description is longer than %d characters", maxDescription)
	}
	return nil
}

// toolList is a YAML list, or one string with spaces or commas between items.
type toolList []string

func (l *toolList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	depth := 0
	*l = strings.FieldsFunc(node.Value, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth == 0 && (r == ',' || unicode.IsSpace(r))
	})
	return nil
}

// inOurNames translates Claude Code's tools, which most published skills name.
func inOurNames(item string) string {
	theirs, _, _ := strings.Cut(item, "(")
	for _, names := range [][2]string{
		{"Bash", "run_shell"}, {"Read", "read_file"}, {"Write", "write_file"},
		{"Edit", "edit_file"}, {"Grep", "grep"}, {"Glob", "list_files"},
	} {
		if theirs == names[0] {
			return names[1] + item[len(theirs):]
		}
	}
	return item
}
