package config

import (
	"strings"
	"testing"
)

const brokerItem = "{key: A_KEY, url-var: A_URL, upstream: https://a.example.com/v1"

func TestBrokerForms(t *testing.T) {
	other := strings.NewReplacer("A_", "B_").Replace(brokerItem) + "}"
	for text, want := range map[string]int{
		"# none":                          0,
		brokerItem + "}":                  1,
		"\n" + brokerItem + "}\n" + other: 2,
		"[" + brokerItem + ", paths: [GET /a]}, " + other + "]":                                                                  2,
		"- key: A_KEY\r\n  url-var: A_URL\r\n  Upstream: https://a.example.com/v1/\r\n  paths:\r\n    - get /a/**\r\n- " + other: 2,
	} {
		s, err := FromInputs([]string{"INPUT_BROKER=" + text})
		if err != nil || len(s.Brokers) != want {
			t.Fatalf("%q gave %v, want %d brokers", text, err, want)
		}
		if want > 0 && (s.Brokers[0].KeyVar != "A_KEY" || s.Brokers[0].Upstream.String() != "https://a.example.com/v1") {
			t.Errorf("%q gave %+v", text, s.Brokers[0])
		}
	}
}

func TestBrokerRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2-hunter2":                              "want a mapping",
		"- key: [":                                     "not valid YAML",
		"{key: A_KEY, url-var: A_URL}":                 "upstream is missing",
		brokerItem + ", path: [GET /a]}":               `no field "path"`,
		brokerItem + ", paths: []}":                    "it is empty",
		brokerItem + ", paths: [/a]}":                  "a method and a path",
		brokerItem + ", key: B}":                       "given twice",
		brokerItem + "}\n" + brokerItem + "}":          "used twice",
		"- " + brokerItem + "}\n---\n- x":              "one YAML list",
		"{key: hunter2-hunter2}":                       "not its value",
		"{upstream: 'https://u:hunter2@example.com'}":  "no user name",
		"{upstream: 'https://example.com/?k=hunter2'}": "no user name, query",
		"{upstream: http://example.com}":               "use https",
		"{upstream: example.com}":                      "want a URL",
	} {
		_, err := FromInputs([]string{"INPUT_BROKER=" + text})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q and no secret", text, err, want)
		}
	}
}

func FuzzBroker(f *testing.F) {
	f.Add("- " + brokerItem + ", paths: ['* /a/{b,c}']}")
	f.Add("&a [*a]")
	f.Add("{paths: &a [*a]}")
	f.Fuzz(func(t *testing.T, text string) {
		var n Network
		if n.setBrokers(text) != nil {
			return
		}
		for _, b := range n.Brokers {
			if b.KeyVar == "" || b.KeyVar == b.URLVar || !strings.HasPrefix(b.Upstream.String(), "https://") && !b.Upstream.Target.IsLoopback() {
				t.Errorf("%q gave %+v", text, b)
			}
		}
	})
}
