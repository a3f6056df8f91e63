package config

// Limits bound the whole sandbox.
type Limits struct {
	Memory       int64 // bytes; 0 for no limit
	MaxProcesses int
}

func (l *Limits) table() (string, []setting) {
	return "Resources", []setting{{
		name:         "memory",
		help:         "The most memory that the whole sandbox may use, such as `2G`.",
		value:        size(&l.Memory),
		fallbackHelp: "no limit",
	}, {
		name:     "max-processes",
		help:     "The most processes and threads in the whole sandbox.",
		value:    count(&l.MaxProcesses),
		fallback: "4096",
	}}
}
