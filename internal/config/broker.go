package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/infraweaver/internal/egress/broker"
	"github.com/org/infraweaver/internal/redact"
)

// A Broker is one item of the setting broker.
type Broker struct {
	KeyVar, URLVar string
	Upstream       broker.Upstream
	Paths          []broker.Rule
}

const brokerExample = "`- {key: API_KEY, url-var: API_URL, upstream: https://api.example.com}`"

// setBrokers quotes no value that could be a key: people paste one where its name belongs.
func (n *Network) setBrokers(text string) error {
	items, err := brokerItems(text)
	if err != nil {
		return err
	}
	var brokers []Broker
	var variables []string
	for i, item := range items {
		b, err := parseBroker(item)
		if err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
		for _, name := range []string{b.KeyVar, b.URLVar} {
			if slices.Contains(variables, name) {
				return fmt.Errorf("item %d: the variable %s is used twice; give each key and each url-var a name of its own", i+1, name)
			}
			variables = append(variables, name)
		}
		brokers = append(brokers, b)
	}
	n.Brokers = brokers
	return nil
}

// brokerItems takes a list or one mapping; or one of either on each line, as repeated flags give them.
func brokerItems(text string) ([]*yaml.Node, error) {
	documents := split(text, "\r\n")
	if slices.ContainsFunc(documents, func(l string) bool { return !strings.Contains("{}[]", l[:1]+l[len(l)-1:]) }) {
		documents = []string{text}
	}
	var items []*yaml.Node
	for _, document := range documents {
		var doc yaml.Node
		decoder := yaml.NewDecoder(strings.NewReader(document))
		if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("not valid YAML (%s); want items such as %s", strings.TrimPrefix(err.Error(), "yaml: "), brokerExample)
		}
		if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
			return nil, fmt.Errorf("want one YAML list, of items such as %s", brokerExample)
		}
		for _, root := range doc.Content {
			if root.Kind == yaml.SequenceNode {
				items = append(items, root.Content...)
			} else {
				items = append(items, root)
			}
		}
	}
	return items, nil
}

func parseBroker(item *yaml.Node) (b Broker, err error) {
	if item.Kind != yaml.MappingNode {
		return b, fmt.Errorf("want a mapping such as %s", brokerExample)
	}
	var seen []string
	for pair := range slices.Chunk(item.Content, 2) {
		name := strings.ToLower(pair[0].Value)
		if slices.Contains(seen, name) {
			return b, fmt.Errorf("%s is given twice; start each broker with a dash", name)
		}
		if err := b.set(name, pair[1]); err != nil {
			return b, err
		}
		seen = append(seen, name)
	}
	for _, name := range []string{"key", "url-var", "upstream"} {
		if !slices.Contains(seen, name) {
			return b, fmt.Errorf("%s is missing; want items such as %s", name, brokerExample)
		}
	}
	return b, nil
}

func (b *Broker) set(name string, node *yaml.Node) (err error) {
	switch name {
	case "key":
		b.KeyVar, err = brokerVariable(node.Value)
	case "url-var":
		b.URLVar, err = brokerVariable(node.Value)
	case "upstream":
		b.Upstream, err = broker.ParseUpstream(node.Value)
	case "paths":
		b.Paths, err = brokerPaths(node)
	default:
		return fmt.Errorf("there is no field %.20q; want key, url-var, upstream and paths", name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func brokerVariable(name string) (string, error) {
	if !isName(name, "_") || name[0] <= '9' || redact.HasTokenShape(name) {
		return "", errors.New("want the name of a variable, such as API_KEY, and not its value; set the value in the step's `env:`")
	}
	return name, nil
}

func brokerPaths(node *yaml.Node) (rules []broker.Rule, err error) {
	text, err := nodeText(node, repeated)
	if err != nil {
		return nil, err
	}
	for _, item := range split(text, "\r\n") {
		rule, err := broker.ParseRule(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	if rules == nil {
		return nil, errors.New("it is empty; list the requests to allow, or leave it out to allow all")
	}
	return rules, nil
}
