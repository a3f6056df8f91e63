package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/infraweaver/internal/config"
)

// completeBuiltins gives cobra's own subcommands examples, and flags their
// choices. It does nothing unless args ask for one of those subcommands.
func completeBuiltins(root *cobra.Command, args []string) {
	if len(args) == 0 || !slices.Contains([]string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}, args[0]) {
		return
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd(args...)
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  infraweaver help run"
		case "completion":
			cmd.Example = "  source <(infraweaver completion bash)\n  infraweaver completion fish > ~/.config/fish/completions/infraweaver.fish"
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if choices := flag.Annotations[config.Choices]; choices != nil {
				// It fails only for a flag that does not exist, or has its completion already.
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
			}
		})
	}
}
