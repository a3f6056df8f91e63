package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/egress"
	"github.com/org/infraweaver/internal/egress/broker"
	"github.com/org/infraweaver/internal/env"
)

// brokered is an item of the broker setting, at work.
type brokered struct {
	*broker.Broker
	setting config.Broker
	key     string
}

// takeKeys learns the secrets that the supervisor uses on the command's behalf:
// the password of the runner's proxy, and the brokered keys.
func (j *job) takeKeys(context.Context) error {
	j.network.router, j.network.ledger = egress.NewRouter(j.outer.Get), new(egress.Ledger)
	j.addSecrets(j.network.router.Secrets()...)
	for _, setting := range j.Settings.Brokers {
		if env.NeverPasses(setting.KeyVar) {
			return fmt.Errorf("broker: %s belongs to the runner or to this action, and cannot be lent", setting.KeyVar)
		}
		key := strings.TrimSpace(j.outer.Get(setting.KeyVar))
		b, err := broker.New(broker.Config{
			Key: key, Upstream: setting.Upstream, Paths: setting.Paths, Router: j.network.router, Ledger: j.network.ledger,
			// git, for one, sends no password until it has been asked for one.
			Anonymous: !j.hostNetwork(),
		})
		if err != nil {
			return fmt.Errorf("broker: %s %w. It is read from the step's `env:`, or on the command line from the environment", setting.KeyVar, err)
		}
		j.addSecrets(key)
		j.network.brokers = append(j.network.brokers, brokered{b, setting, key})
		// Inside, that name is the placeholder's.
		j.Settings.PassEnv = slices.DeleteFunc(j.Settings.PassEnv, func(name string) bool { return name == setting.KeyVar })
	}
	return nil
}

func (j *job) openBrokers() error {
	for _, b := range j.network.brokers {
		listener, err := j.sandbox.Listen(0)
		if err != nil {
			return fmt.Errorf("broker: %w", err)
		}
		j.env.Set(b.setting.URLVar, b.Serve(listener))
		j.env.Set(b.setting.KeyVar, b.Placeholder)
	}
	return nil
}

// lentKeyIn names the key in value, if it holds one that the command may use and not read.
func (j *job) lentKeyIn(value string) string {
	if key := j.agent.provider.Key; key != "" && strings.Contains(value, key) {
		return "the agent's key"
	}
	for _, b := range j.network.brokers {
		if strings.Contains(value, b.key) {
			return "the brokered value of " + b.setting.KeyVar
		}
	}
	return ""
}

// withholds reports whether a variable holds a lent key, and then says that it stays outside.
func (j *job) withholds(name, value string) bool {
	key := j.lentKeyIn(value)
	hasPlaceholder := slices.ContainsFunc(j.network.brokers, func(b brokered) bool { return b.setting.KeyVar == name })
	if key != "" && !hasPlaceholder {
		j.warnf("%s holds %s, so it is not set inside", name, key)
	}
	return key != ""
}

// keepKeysOutside drops the variables that would hand a lent key in.
func (j *job) keepKeysOutside() {
	if len(j.network.brokers) == 0 && !j.hasAgent() {
		return
	}
	for name, value := range env.FromList(j.env.List()).All() {
		if j.withholds(name, value) {
			j.env.Delete(name)
		}
	}
}
