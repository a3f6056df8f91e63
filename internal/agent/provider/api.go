// Package provider knows the three model APIs: which requests an agent may
// send, and what their replies cost. Everything that it reads is untrusted.
package provider

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// API is one provider's protocol.
type API struct {
	Name string
	// KeyVar is the variable in which people usually keep the key.
	KeyVar string

	host string
	// version is the first path segment of every endpoint.
	version string
	// inference and free are path patterns below version. Only the former count as turns.
	inference, free []string
	query           string
	judge           func(field) verdict
}

// The APIs that agents speak.
var (
	Anthropic = API{
		Name: "Anthropic", KeyVar: "ANTHROPIC_API_KEY", host: "api.anthropic.com", version: "/v1",
		inference: []string{"/messages"}, free: []string{"/messages/count_tokens"},
		query: "beta=true", judge: judgeAnthropic,
	}
	OpenAI = API{
		Name: "OpenAI", KeyVar: "OPENAI_API_KEY", host: "api.openai.com", version: "/v1",
		inference: []string{"/responses", "/responses/compact"},
		judge:     judgeOpenAI,
	}
	Gemini = API{
		Name: "Gemini", KeyVar: "GEMINI_API_KEY", host: "generativelanguage.googleapis.com", version: "/v1beta",
		inference: []string{"/models/*:generateContent", "/models/*:streamGenerateContent"}, free: []string{"/models/*:countTokens"},
		query: "alt=sse", judge: judgeGemini,
	}
)

// Upstream returns the URL below which the endpoints lie, for a base-url that may be empty.
// It reads base-url as the provider's own SDKs do: OpenAI's expect the version
// in it, and the others append theirs.
func (a API) Upstream(baseURL string) (string, error) {
	if baseURL == "" {
		return "https://" + a.host + a.version, nil
	}
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		// The value is not quoted, since what is wrong with it may be a password.
		return "", fmt.Errorf("base-url: want a URL with no user name or query, such as https://gateway.example.com%s", a.version)
	}
	base := strings.TrimRight(baseURL, "/")
	if strings.HasSuffix(base, a.version) || a.Name == OpenAI.Name && strings.Trim(u.Path, "/") != "" {
		return base, nil
	}
	return base + a.version, nil
}

// Version is the path segment that some clients append to their base URL and others expect in it.
func (a API) Version() string { return a.version }

// Paths lists the endpoints below Upstream that an agent may POST to.
func (a API) Paths() []string { return slices.Concat(a.inference, a.free) }

func matchAny(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}
