// Package cli is the subcommands.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/org/infraweaver/internal/job"
)

// A status is where a subcommand leaves the program's exit status.
type status struct{ code int }

// Main runs the program, and returns its exit status.
func Main() int {
	exit := new(status)
	root := &cobra.Command{
		Use:   "infraweaver",
		Short: "Run commands and AI agents as if they were hostile",
		Example: `  infraweaver run -- npm test
  infraweaver doctor`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		runCommand(exit),
		mcpCommand(exit),
		callCommand(exit),
		actionCommand(exit),
		siblingCommand(exit),
		doctorCommand(exit),
		probeCommand(),
		changeCommand(exit),
		workerCommand(),
		cleanCommand(exit),
		profilesCommand(exit),
		versionCommand(),
	)
	completeBuiltins(root, os.Args[1:])
	if cmd, err := root.ExecuteC(); err != nil {
		fmt.Fprintf(os.Stderr, "infraweaver: error: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		return job.ExitRefused
	}
	return exit.code
}

func newRequest() job.Request {
	return job.Request{Environ: os.Environ(), Stdout: os.Stdout, Stderr: os.Stderr, Version: currentVersion}
}
