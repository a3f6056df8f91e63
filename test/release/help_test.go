package release

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/infraweaver/internal/testkit"
)

// completions are what a shell is offered for the last of the words.
func completions(r *testkit.Runner, words ...string) (offers []string) {
	for line := range strings.Lines(r.CLI(append([]string{"__completeNoDesc"}, words...)...).OK().Stdout) {
		if !strings.HasPrefix(line, ":") {
			offers = append(offers, strings.TrimSpace(line))
		}
	}
	return offers
}

func TestEverySubcommandHasAnExample(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	names := completions(r, "")
	if !slices.Contains(names, "run") {
		t.Fatalf("the subcommands are %q", names)
	}
	for _, name := range names {
		help := r.CLI(name, "--help").OK().Stdout
		_, examples, _ := strings.Cut(help, "\nExamples:\n")
		examples, _, _ = strings.Cut(examples, "\nFlags:")
		if !strings.Contains(examples, "infraweaver "+name) {
			t.Errorf("%s has no example:\n%s", name, help)
		}
	}
}

func TestCompletion(t *testing.T) {
	r := testkit.NewRunner(t, testkit.Default())
	for line, want := range map[string]string{
		"doc":                 "doctor",
		"run --allow-h":       "--allow-hosts",
		"run --network ":      "allow-list public host",
		"doctor --isolation ": "auto direct sudo userns",
	} {
		// As bash calls the script, with the one function that it takes from bash-completion.
		res := r.Run(r.Program("bash", "-c", `
			PATH=${1%/*}:$PATH; source <(infraweaver completion bash)
			_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[-1]}; }
			read -ra COMP_WORDS <<<"infraweaver $2"; [[ $2 == *" " ]] && COMP_WORDS+=("")
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_TYPE=42
			__start_infraweaver; echo "${COMPREPLY[*]}"`, "bash", testkit.Binary(), line))
		if got := strings.TrimSpace(res.OK().Stdout); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	for _, shell := range []string{"zsh", "fish"} {
		r.CLI("completion", shell).OK().Says("__complete")
	}
}
