package config

import "testing"

func TestAWebhookTravelsEncrypted(t *testing.T) {
	for text, want := range map[string]bool{
		"https://example.com/api/webhooks/1/t?thread_id=2": true,
		"http://127.0.0.1:8080/hook":                       true,
		"http://example.com/api/webhooks/1/t":              false,
		"example.com/api/webhooks/1/t":                     false,
		"https://example.com":                              false,
		"https:///hook":                                    false,
	} {
		if _, got := parseWebhook(text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
