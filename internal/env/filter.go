package env

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/redact"
)

// Filtered is what Filter decided.
type Filtered struct {
	Inner    *Set     // the command's variables, less those that the sandbox sets itself
	Withheld []string // sorted names of outer variables that did not pass
	Warnings []string // they name variables, never values
}

// Filter applies the allow-list, then pass (the names and globs of pass-env),
// then file (env-file's variables, or nil) to the outer environment.
func Filter(outer *Set, pass []string, file *Set) Filtered {
	f := Filtered{Inner: &Set{}}
	for name, value := range outer.All() {
		_, replaced := file.Lookup(name)
		switch {
		case replaced, setInside(name), isOurSetting(name):
		case f.admits(name, value, pass):
			f.Inner.Set(name, value)
		default:
			f.Withheld = append(f.Withheld, name)
		}
	}
	for _, name := range pass {
		f.checkRequest(name, outer)
	}
	for name, value := range file.All() {
		if isFileCommand(name) {
			f.warn("env-file: %s is ignored, because the sandbox sets its own", name)
			continue
		}
		f.Inner.Set(name, value)
	}
	slices.Sort(f.Withheld)
	return f
}

func (f *Filtered) admits(name, value string, pass []string) bool {
	if isRunnersOwn(name) {
		return false
	}
	secret := LooksSecret(name, value)
	if slices.Contains(pass, name) {
		if secret && value != "" {
			f.warnPassed(name, value)
		}
		return true
	}
	wanted := allowed(name) || slices.ContainsFunc(pass, func(glob string) bool {
		matched, _ := path.Match(glob, name) // checkRequest reports a malformed glob
		return matched
	})
	if wanted && secret {
		f.warn("%s looks secret and was withheld; to pass it, put its exact name in pass-env", name)
	}
	return wanted && !secret
}

func (f *Filtered) warnPassed(name, value string) {
	const lead = "pass-env: %s looks secret, and the command can read it"
	switch {
	case len(secretsOf(name, value)) > 0:
		f.warn(lead+"; its value is redacted from the output", name)
	case len(strings.TrimSpace(value)) < redact.MinLength:
		f.warn(lead+"; its value is too short to be redacted unless you add it to mask", name)
	default:
		f.warn(lead, name)
	}
}

// checkRequest explains an item of pass-env that can have no effect.
func (f *Filtered) checkRequest(item string, outer *Set) {
	_, isSet := outer.Lookup(item)
	_, err := path.Match(item, "")
	switch name, _, hasValue := strings.Cut(item, "="); {
	case hasValue:
		f.warn("pass-env takes names, not values: set %s in the step's env and list only its name, or use env-file", name)
	case err != nil:
		f.warn("pass-env: %q is not a valid glob, and passes nothing", item)
	case NeverPasses(item):
		f.warn("pass-env: %s never passes, because it belongs to the runner or to this action", item)
	case setInside(item):
		f.warn("pass-env: %s is ignored, because the sandbox sets its own", item)
	case !isSet && !strings.ContainsAny(item, "*?["):
		f.warn("pass-env: %s is not set, so there is nothing to pass", item)
	}
}

func (f *Filtered) warn(format, name string) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, name))
}
