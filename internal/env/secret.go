package env

import (
	"os"
	"slices"
	"strings"

	"github.com/org/infraweaver/internal/redact"
)

// LooksSecret reports whether a variable's name or value suggests a credential.
func LooksSecret(name, value string) bool {
	return name != "PWD" && slices.ContainsFunc(words(name), isSecretWord) || valueLooksSecret(value)
}

func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return strings.ContainsRune("_-.:", r) })
}

func lastWord(name string) string {
	all := words(name)
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1]
}

func isSecretWord(word string) bool {
	switch word {
	case "KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "CREDS", "SECRETS", "TOKENS",
		"BEARER", "JWT", "COOKIE", "DSN", "WEBHOOK":
		return true
	}
	// These are unmistakable even when run together with another word, as in PGPASSWORD.
	return slices.ContainsFunc([]string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "SSHPASS",
	}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func valueLooksSecret(value string) bool {
	return redact.HasTokenShape(value) ||
		len(redact.URLCredentials(value)) > 0 ||
		strings.Contains(value, "PRIVATE KEY-----") ||
		len(assignedSecrets(value)) > 0
}

// assignedSecrets finds the likes of -Dhttps.proxyPassword=x in options and connection strings.
func assignedSecrets(value string) []string {
	if !strings.Contains(value, "=") {
		return nil
	}
	var found []string
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&?", r) }) {
		key, assigned, _ := strings.Cut(field, "=")
		key = strings.ToUpper(key)
		if assigned != "" && (strings.HasSuffix(key, "PASSWORD") || strings.HasSuffix(key, "TOKEN") || strings.HasSuffix(key, "SECRET")) {
			found = append(found, strings.Trim(assigned, `"'`))
		}
	}
	return found
}

// secretsOf returns what to redact on a variable's account. It is stricter than
// LooksSecret, because redacting an ordinary value damages the log.
func secretsOf(name, value string) []string {
	if isOurSetting(name) {
		// A script that mentions a token is no secret, and neither is pass-env or token-budget.
		if word := lastWord(name); word != "MASK" && !isSecretWord(word) {
			return nil
		}
	} else if !LooksSecret(name, value) || pointsToSecret(name, value) {
		return nil
	}
	return slices.DeleteFunc(append(assignedSecrets(value), value), func(s string) bool {
		return len(strings.TrimSpace(s)) < redact.MinLength
	})
}

// pointsToSecret tells a path, such as SSH_AUTH_SOCK's, from a key that happens to start with a slash.
func pointsToSecret(name, value string) bool {
	if !strings.HasPrefix(value, "/") || valueLooksSecret(value) {
		return false
	}
	switch lastWord(name) {
	case "SOCK", "SOCKET", "FILE", "PATH", "DIR":
		return true
	}
	_, err := os.Lstat(value)
	return err == nil
}

// Secrets returns the values in a set that are to be redacted.
func Secrets(set *Set) []string {
	var secrets []string
	for name, value := range set.All() {
		secrets = append(secrets, secretsOf(name, value)...)
	}
	return secrets
}
