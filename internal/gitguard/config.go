package gitguard

import (
	"errors"
	"fmt"
	"strings"
)

// An entry is one setting of a git config file.
type entry struct {
	section    string
	subsection *string
	key        string
	value      *string // nil for a key that stands alone, which means true
}

// name is the entry's kind, such as "core.bare" or "remote.*.url".
func (e entry) name() string {
	if e.subsection != nil {
		return strings.ToLower(e.section + ".*." + e.key)
	}
	return strings.ToLower(e.section + "." + e.key)
}

func (e entry) text() string {
	if e.value == nil {
		return "true"
	}
	return *e.value
}

func (e entry) with(value string) entry {
	e.value = &value
	return e
}

func setting(section, key, value string) entry { return entry{section: section, key: key}.with(value) }

// parseConfig returns the entries of a config file. With an error come those before it.
func parseConfig(text string) ([]entry, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	var entries []entry
	var current entry
	for rest := text; ; {
		var err error
		switch rest = strings.TrimLeft(rest, " \t\r\n"); {
		case rest == "":
			return entries, nil
		case rest[0] == '#' || rest[0] == ';':
			_, rest, _ = strings.Cut(rest, "\n")
		case rest[0] == '[':
			current, rest, err = parseHeader(rest[1:])
		default:
			e := current
			if e.key, e.value, rest, err = parseSetting(rest); err == nil {
				entries = append(entries, e)
			}
		}
		if err != nil {
			return entries, fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(rest)], "\n"), err)
		}
	}
}

const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

func cutName(text, allowed string) (name, rest string) {
	rest = strings.TrimLeft(text, allowed)
	return text[:len(text)-len(rest)], rest
}

func parseHeader(text string) (header entry, rest string, err error) {
	header.section, rest = cutName(text, nameBytes+".")
	if after, closed := strings.CutPrefix(rest, "]"); closed {
		if section, subsection, old := strings.Cut(header.section, "."); old {
			header.section, header.subsection = section, new(strings.ToLower(subsection))
		}
		return header, after, nil
	}
	rest, quoted := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`)
	var subsection []byte
	for i := 0; quoted && i < len(rest) && rest[i] != '\n'; i++ {
		if strings.HasPrefix(rest[i:], `"]`) {
			header.subsection = new(string(subsection))
			return header, rest[i+2:], nil
		}
		if rest[i] == '\\' && i+1 < len(rest) && rest[i+1] != '\n' {
			i++
		}
		subsection = append(subsection, rest[i])
	}
	return header, rest, errors.New("a malformed section header")
}

func parseSetting(text string) (key string, value *string, rest string, err error) {
	key, rest = cutName(text, nameBytes)
	switch rest = strings.TrimLeft(rest, " \t"); {
	case key != "" && (rest == "" || rest[0] == '\n'):
		return key, nil, rest, nil
	case key == "" || rest[0] != '=':
		return "", nil, rest, errors.New("a malformed key")
	}
	parsed, rest, err := parseValue(rest[1:])
	return key, &parsed, rest, err
}

func parseValue(text string) (value, rest string, err error) {
	var out []byte
	kept, quoted := 0, false // out[kept:] is white space that may turn out to be trailing
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' && quoted:
			return "", text[i:], errors.New("a quote that is not closed")
		case c == '\n', !quoted && (c == '#' || c == ';'):
			return string(out[:kept]), text[i:], nil
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			out = append(out, c)
		case i+1 < len(text) && text[i+1] != '\n':
			i++
			at := strings.IndexByte(`ntb\"`, text[i])
			if at < 0 {
				return "", text[i:], errors.New("an unknown escape")
			}
			out = append(out, "\n\t\b\\\""[at])
		default:
			i++ // the value goes on in the next line
		}
		kept = len(out)
	}
	return string(out[:kept]), "", nil
}

// renderConfig writes entries as git itself does.
func renderConfig(entries []entry) []byte {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	var out []byte
	previous := ""
	for _, e := range entries {
		header := "[" + e.section + "]\n"
		if e.subsection != nil {
			header = "[" + e.section + ` "` + escape.Replace(*e.subsection) + "\"]\n"
		}
		if header != previous {
			out, previous = append(out, header...), header
		}
		out = append(out, "\t"+e.key...)
		if e.value != nil {
			value := strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(escape.Replace(*e.value))
			if strings.ContainsAny(value, "#;\r") || strings.Trim(value, " ") != value {
				value = `"` + value + `"`
			}
			out = append(out, " = "+value...)
		}
		out = append(out, '\n')
	}
	return out
}
