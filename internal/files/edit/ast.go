package edit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ASTGrep is the program that structural edits need.
const ASTGrep = "ast-grep"

// Structural is one replacement by syntax tree.
type Structural struct {
	Name        string // the file's, which tells the language
	Pattern     string
	Replacement string
}

// Apply returns the edited content and the number of replacements. It runs
// ast-grep, so it belongs inside the sandbox. That works on a copy, since its
// own writes are not atomic.
func (s Structural) Apply(content []byte) ([]byte, int, error) {
	if !utf8.Valid(content) {
		return nil, 0, errors.New("is not UTF-8, which ast-grep cannot parse; use edit_file")
	}
	for _, name := range variables(s.Replacement) {
		if !slices.Contains(variables(s.Pattern), name) {
			return nil, 0, fmt.Errorf("the replacement has $%s and the pattern does not, so ast-grep would put nothing there", name)
		}
	}
	dir, err := os.MkdirTemp("", "ast-edit-")
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the sandbox's /tmp goes with it anyway
	file := filepath.Join(dir, filepath.Base(s.Name))
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return nil, 0, err
	}
	count, err := s.run(file, "--pattern="+s.Pattern)
	if count == 0 && filepath.Ext(file) == ".go" && isQualifiedCall(s.Pattern) {
		// By itself pkg.F(x) parses as a conversion to the type pkg.F.
		count, err = s.run(file, "--pattern=func _() { "+s.Pattern+" }", "--selector=call_expression")
	}
	if err != nil {
		return nil, 0, err
	}
	if count == 0 {
		return nil, 0, errors.New("found 0 matches of the pattern; it must be one complete piece of code, " +
			"with $NAME for a node and $$$NAME for several")
	}
	edited, err := os.ReadFile(file)
	if UsesCRLF(content) {
		edited = []byte(ToCRLF(string(edited)))
	}
	return edited, count, err
}

func (s Structural) run(file string, pattern ...string) (count int, err error) {
	args := []string{"run", "--update-all", "--inspect=entity", "--color=never", "--rewrite=" + s.Replacement}
	cmd := exec.Command(ASTGrep, slices.Concat(args, pattern, []string{file})...)
	cmd.Dir = filepath.Dir(file) // away from the workspace's sgconfig.yml, which can load code
	out, err := cmd.CombinedOutput()
	// Status 1 is "no match".
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return 0, fmt.Errorf("ast-grep failed (%w): %s", err, bytes.TrimSpace(out))
	}
	switch says := func(text string) bool { return bytes.Contains(out, []byte(text)) }; {
	case says("skipped=error"):
		return 0, errors.New("ast-grep cannot use the pattern; it must be one complete piece of code in this file's language")
	case says("skipped=fileTooLarge"):
		return 0, errors.New("is too large for ast-grep; use edit_file")
	case !says("language=") && !says("skipped=emptyFile"):
		return 0, errors.New("ast-grep knows no language for this file's extension; use edit_file")
	}
	if _, after, ok := bytes.Cut(out, []byte("Applied ")); ok {
		_, err = fmt.Sscan(string(after), &count)
		return count, err
	}
	return 0, nil
}

// variables returns the names of the $NAME and $$$NAME in code.
func variables(code string) (names []string) {
	for _, after := range strings.Split(code, "$")[1:] {
		name := after[:len(after)-len(strings.TrimLeft(after, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"))]
		if name != "" && !unicode.IsDigit(rune(name[0])) {
			names = append(names, name)
		}
	}
	return names
}

// isQualifiedCall reports whether pattern is a.b(...) and nothing more.
func isQualifiedCall(pattern string) bool {
	name, args, _ := strings.Cut(strings.TrimSpace(pattern), "(")
	notName := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_$.", r)
	}
	if !strings.Contains(name, ".") || strings.ContainsFunc(name, notName) {
		return false
	}
	depth := 1
	for i, r := range args {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i == len(args)-1
			}
		}
	}
	return false
}
