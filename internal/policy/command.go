package policy

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// A command is what is known of a simple command's words.
type command struct {
	words []string
	// open says that what follows the words is known only when the script runs.
	open bool
}

// A commandPattern is a whole command, or with prefix its first words.
type commandPattern struct {
	words  []string
	prefix bool
}

func parseCommandPattern(text string) (pattern, error) {
	if text == "*" {
		return commandPattern{prefix: true}, nil
	}
	var p commandPattern
	if text, p.prefix = strings.CutSuffix(text, ":*"); !p.prefix {
		text, p.prefix = strings.CutSuffix(text, " *")
	}
	steps := scriptSteps(text)
	if len(steps) != 1 || len(steps[0].written.words) == 0 || steps[0].written.open {
		return nil, errors.New("the pattern must be one command in plain words, such as (npm test), or its first words and :*, such as (git log:*)")
	}
	p.words = steps[0].written.words
	return p, nil
}

func (p commandPattern) match(s step) match {
	if s.opaque {
		return no
	}
	best := p.compare(s.written)
	for _, c := range s.implied {
		best = max(best, min(p.compare(c), maybe))
	}
	return best
}

func (p commandPattern) compare(c command) match {
	shared := min(len(p.words), len(c.words))
	switch {
	case !slices.Equal(p.words[:shared], c.words[:shared]):
		return no
	case len(c.words) > len(p.words) && !p.prefix:
		return no
	case len(c.words) < len(p.words) && !c.open:
		return no
	case len(c.words) < len(p.words), c.open && (!p.prefix || len(c.words) == 0):
		return maybe
	}
	return yes
}

// maxWrapped is how far into a wrapper's arguments its command is looked for.
const maxWrapped = 16

// implied lists what a command comes down to: itself without its folder, and
// what a wrapper or a shell would run. This catches the usual spellings of a
// denied command, and cannot catch all.
func (c command) implied(depth int) []command {
	all := c.unwrapped(depth)
	if len(c.words) == 0 {
		return all
	}
	switch path.Base(c.words[0]) {
	case "builtin", "command", "env", "exec", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "xargs":
		for i := 1; i <= min(len(c.words), maxWrapped); i++ {
			if i < len(c.words) || i == 1 {
				all = append(all, command{c.words[i:], c.open}.unwrapped(depth)...)
			}
		}
	}
	return all
}

func (c command) unwrapped(depth int) []command {
	if len(c.words) == 0 {
		return []command{c}
	}
	name, args := path.Base(c.words[0]), c.words[1:]
	all := []command{{append([]string{name}, args...), c.open}}
	switch name {
	case "eval":
		return append(all, nested(strings.Join(args, " "), c.open, depth)...)
	case "bash", "dash", "sh", "zsh":
		flag := slices.IndexFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
		})
		if flag >= 0 && flag+1 < len(args) {
			return append(all, nested(args[flag+1], false, depth)...)
		} else if flag >= 0 {
			return append(all, nested("", c.open, depth)...)
		}
	}
	return all
}

func nested(script string, open bool, depth int) (all []command) {
	const maxDepth = 3
	if open || depth == maxDepth {
		return []command{{open: true}}
	}
	for _, s := range parseScript(script, depth+1) {
		if !s.opaque {
			all = append(append(all, s.written), s.implied...)
		}
	}
	return all
}
