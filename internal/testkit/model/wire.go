package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Quote returns s as a JSON string, for building the arguments of Call.
func Quote(s string) string {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return string(quoted)
}

// fill puts each value into the template as a JSON string.
func fill(template string, values ...string) string {
	quoted := make([]any, len(values))
	for i, value := range values {
		quoted[i] = Quote(value)
	}
	return fmt.Sprintf(template, quoted...)
}

// halves splits text, so that clients have to join deltas.
func halves(text string) [2]string {
	runes := []rune(text)
	return [2]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// send writes one server-sent event. An event with a name also gets it as its "type" field.
func send(w http.ResponseWriter, name, fields string) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
		if fields != "" {
			fields = "," + fields
		}
		fields = `"type":` + Quote(name) + fields
	}
	fmt.Fprintf(w, "data: {%s}\n\n", fields)
	_ = http.NewResponseController(w).Flush() // A client that left needs no more.
}

func sendJSON(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After-Ms", "1")
		w.Header().Set("Retry-After", "0")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// hangUp drops the connection with the reply unfinished.
func hangUp() { panic(http.ErrAbortHandler) }

// content is message content, which the APIs give as a string or a list of blocks.
type content []block

type block struct {
	Type    string
	Text    string
	Content content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() (joined string) {
	for _, b := range c {
		joined += b.Text
	}
	return joined
}

type tool struct {
	Name  string
	Tools []tool
}

func names(tools []tool) (all []string) {
	for _, t := range tools {
		all = append(append(all, t.Name), names(t.Tools)...)
	}
	return all
}
