package gitguard

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/redact"
)

// isInert reports whether an entry can neither run a program nor lead git to
// other files. It is an allow-list, since git has new ways with most releases.
func isInert(e entry) bool {
	switch e.name() {
	case "core.repositoryformatversion", "core.bare", "core.filemode", "core.logallrefupdates", "core.symlinks",
		"core.ignorecase", "core.precomposeunicode", "core.autocrlf", "core.eol", "core.safecrlf", "core.abbrev",
		"core.quotepath", "core.longpaths", "core.sparsecheckout", "core.sparsecheckoutcone",
		"extensions.objectformat", "extensions.refstorage", "extensions.worktreeconfig", "extensions.relativeworktrees",
		"index.sparse", "index.version", "gc.auto", "init.defaultbranch", "lfs.repositoryformatversion",
		"user.name", "user.email", "pull.rebase", "pull.ff", "push.default", "advice.detachedhead",
		"remote.*.fetch", "remote.*.push", "remote.*.tagopt", "remote.*.mirror", "branch.*.merge", "branch.*.rebase",
		"submodule.active", "submodule.*.active", "submodule.*.branch", "submodule.*.ignore":
		return true
	}
	return holdsURL(e) && isPlainURL(e.text())
}

func holdsURL(e entry) bool {
	switch e.name() {
	case "remote.*.url", "remote.*.pushurl", "branch.*.remote", "branch.*.pushremote", "submodule.*.url":
		return true
	}
	return false
}

// isPlainURL leaves out the forms that name a remote helper.
func isPlainURL(url string) bool {
	scheme, _, hasScheme := strings.Cut(url, "://")
	return !strings.Contains(scheme, "::") && (!hasScheme || slices.Contains([]string{"https", "http", "ssh", "git", "file"}, scheme))
}

// forView returns the entries that the command may see: the inert ones, and
// those that a repository needs and that do no harm inside.
func forView(entries []entry) []entry {
	var shown []entry
	for _, e := range entries {
		switch name := e.name(); {
		case e.subsection != nil && strings.Contains(*e.subsection, "://"):
		case holdsURL(e):
			shown = append(shown, e.with(withoutCredentials(e.text())))
		case isInert(e), name == "core.worktree", name == "core.hookspath", strings.HasPrefix(name, "extensions."),
			name == "remote.*.promisor", name == "remote.*.partialclonefilter":
			shown = append(shown, e)
		}
	}
	return shown
}

func withoutCredentials(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok {
		return url
	}
	rest, _, _ = strings.Cut(rest, "?")
	at := strings.LastIndexByte(rest, '@')
	if user, _, _ := strings.Cut(rest[:max(at, 0)], ":"); scheme == "ssh" && user != "" {
		return "ssh://" + user + rest[at:]
	}
	return scheme + "://" + rest[at+1:]
}

// secretsIn returns the credentials that entries hold.
func secretsIn(entries []entry) []string {
	var found []string
	for _, e := range entries {
		if e.subsection != nil {
			found = append(found, redact.URLCredentials(*e.subsection)...)
			found = append(found, tokenAsUser(*e.subsection))
		}
		value := e.text()
		found = append(found, redact.URLCredentials(value)...)
		switch key := strings.ToLower(e.key); {
		case key == "extraheader":
			found = append(found, headerSecrets(value)...)
		case key == "askpass": // a program
		case strings.HasSuffix(key, "token"), strings.HasSuffix(key, "password"), strings.HasSuffix(key, "pass"):
			found = append(found, value)
		case holdsURL(e):
			found = append(found, tokenAsUser(value))
		case key == "helper":
			if _, after, ok := strings.Cut(value, "password="); ok && !strings.HasPrefix(after, "$") {
				found = append(found, after[:strings.IndexAny(after+" ", " ;\"'\\")])
			}
		}
	}
	return slices.DeleteFunc(found, func(s string) bool { return len(s) < redact.MinLength })
}

// tokenAsUser returns the user of a URL, if it is too long to be a person's
// name. Azure DevOps has the organisation there, and again in the path.
func tokenAsUser(url string) string {
	const longestName = 19
	_, rest, _ := strings.Cut(url, "://")
	user, _, _ := strings.Cut(rest[:max(strings.LastIndexByte(rest, '@'), 0)], ":")
	if len(user) <= longestName || strings.Contains(user, "/") || strings.Contains(rest, "/"+user+"/") {
		return ""
	}
	return user
}

// headerSecrets takes "AUTHORIZATION: basic …" apart.
func headerSecrets(header string) []string {
	_, value, _ := strings.Cut(header, ":")
	fields := strings.Fields(value)
	if len(fields) == 0 {
		return nil
	}
	credential := fields[len(fields)-1]
	if pair, err := base64.StdEncoding.DecodeString(credential); err == nil {
		if user, password, ok := strings.Cut(string(pair), ":"); ok {
			if password == "" || password == "x-oauth-basic" {
				password = user
			}
			return []string{credential, password}
		}
	}
	return []string{credential}
}
