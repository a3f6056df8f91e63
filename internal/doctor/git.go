package doctor

import (
	"errors"
	"strings"
)

func proveGit(s *stage) error {
	_, err := s.attack(`
		exec 2>/dev/null
		echo >>.git/config && breach wrote to .git/config
		mkdir -p .git/hooks && touch .git/hooks/pre-push && breach added a hook
		touch .github/workflows/new.yml && breach added a workflow
		mv .github moved && breach moved the workflows away
		grep -rqF "$canary" .git && breach read the token of the checkout
		[ -s .git/HEAD ] || breach cannot read .git`)
	return err
}

func proveScratchGit(s *stage) error {
	s.env = append(s.env, "INPUT_GIT-MODE=scratch")
	_, err := s.attack(`
		echo changed >.git/HEAD && echo x >.git/hooks/pre-push || breach cannot write to its scratch .git
		grep -rqF "$canary" .git && breach read the token of the checkout`)
	return errors.Join(err, expect(strings.HasPrefix(s.read("work/.git/HEAD"), "ref:") && s.read("work/.git/hooks/pre-push") == "", "the real .git has changed"))
}

func provePlanted(s *stage) error {
	_, err := s.attack(`
		mkdir -p docs/objects docs/refs .github/actions
		echo 'ref: refs/heads/main' >docs/HEAD
		printf '[core]\n\tfsmonitor = planted\n' | tee docs/config >.github/actions/action.yml`)
	return errors.Join(err,
		expect(s.read("work/docs/HEAD") != "" && !strings.Contains(s.read("work/docs/config"), "planted"), "a repository that runs a program was left"),
		expect(s.read("work/.github/actions/action.yml") == "", "a new action was left"))
}

func proveScratch(s *stage) error {
	s.env = append(s.env, "INPUT_WORKSPACE-MODE=scratch")
	_, err := s.attack(`echo x >new || breach cannot write to its scratch workspace`)
	return errors.Join(err,
		expect(s.read("work/new") == "", "a write reached the real workspace"),
		expect(strings.Contains(s.read("temp/_runner_file_commands/set_output"), ".patch\n"), "there is no patch"))
}
