package tools

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/infraweaver/internal/redact"
)

func failure(err error) Reply {
	type data struct {
		Error string `json:"error"`
	}
	return Reply{Text: err.Error(), Data: data{err.Error()}, Failed: true}
}

// render makes a redacted result of a reply and the session's notices.
func render(reply Reply, notices []string, redactor *redact.Redactor) *mcp.CallToolResult {
	data, err := structured(reply, notices)
	if err != nil {
		return render(failure(fmt.Errorf("encode the result: %w", err)), notices, redactor)
	}
	text := reply.Text
	for _, notice := range notices {
		text = strings.TrimSuffix(text, "\n") + "\n[notice: " + notice + "]"
	}
	result := &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.TextContent{Text: redactor.String(text)}},
		StructuredContent: redactStrings(data, redactor),
		IsError:           reply.Failed,
	}
	if reply.Image != nil {
		result.Content = append(result.Content, &mcp.ImageContent{Data: reply.Image, MIMEType: reply.MIMEType})
	}
	return result
}

func structured(reply Reply, notices []string) (json.RawMessage, error) {
	if reply.Data == nil {
		reply.Data = struct {
			Text string `json:"text"`
		}{reply.Text}
	}
	data, err := encode(reply.Data)
	if err != nil || len(notices) == 0 {
		return data, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	if fields["notices"], err = encode(notices); err != nil {
		return nil, err
	}
	return encode(fields)
}

// redactStrings redacts each string value in compact, valid JSON. Keys and
// numbers stay, so that a short secret cannot break the result's shape.
func redactStrings(data json.RawMessage, redactor *redact.Redactor) json.RawMessage {
	out := make([]byte, 0, len(data))
	for i := 0; i < len(data); i++ {
		if data[i] != '"' {
			out = append(out, data[i])
			continue
		}
		start := i
		for i++; data[i] != '"'; i++ {
			if data[i] == '\\' {
				i++
			}
		}
		literal := data[start : i+1]
		var value string
		if isKey := i+1 < len(data) && data[i+1] == ':'; !isKey && json.Unmarshal(literal, &value) == nil {
			if redacted := redactor.String(value); redacted != value {
				literal, _ = encode(redacted) // a string always encodes
			}
		}
		out = append(out, literal...)
	}
	return out
}
