package output

import (
	"fmt"
	"strings"
)

// A Record is one name and value from GITHUB_OUTPUT, GITHUB_ENV or GITHUB_STATE.
type Record struct{ Name, Value string }

// ParseRecords reads a command file as the runner does on Linux: only LF ends a
// line, nothing is trimmed, and of names that differ at most in case the last
// wins. With an error come the records before the malformed one. An error gives
// a line number and never quotes the file, which may hold secrets.
func ParseRecords(data []byte) ([]Record, error) {
	lines := lineReader{rest: strings.TrimPrefix(string(data), "\ufeff")}
	var records []Record
	position := map[string]int{}
	for lines.rest != "" {
		line := lines.next()
		if line == "" {
			continue
		}
		record, err := lines.record(line)
		if err != nil {
			return records, err
		}
		key := strings.ToUpper(record.Name)
		if at, seen := position[key]; seen {
			records[at] = record
			continue
		}
		position[key] = len(records)
		records = append(records, record)
	}
	return records, nil
}

type lineReader struct {
	rest   string
	number int
}

func (r *lineReader) next() (line string) {
	line, r.rest, _ = strings.Cut(r.rest, "\n")
	r.number++
	return line
}

// record reads the record that starts with line.
func (r *lineReader) record(line string) (Record, error) {
	start := r.number
	name, value, assigns := strings.Cut(line, "=")
	if assigns && name != "" && !strings.Contains(name, "<<") {
		return Record{name, value}, nil
	}
	name, delimiter, _ := strings.Cut(line, "<<")
	if name == "" || delimiter == "" || strings.Contains(name, "=") {
		return Record{}, fmt.Errorf("line %d is neither NAME=VALUE nor NAME<<DELIMITER; a value of several lines needs the second form", start)
	}
	for body := r.rest; r.rest != ""; {
		value := body[:len(body)-len(r.rest)]
		if r.next() == delimiter {
			return Record{name, strings.TrimSuffix(value, "\n")}, nil
		}
	}
	return Record{}, fmt.Errorf("the value that starts on line %d never ends; put its delimiter on a line of its own", start)
}
