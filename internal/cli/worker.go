package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/org/infraweaver/internal/files/worker"
)

// workerCommand does the file tools' work inside the sandbox.
func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    worker.Subcommand,
		Hidden: true,
		RunE:   func(*cobra.Command, []string) error { return worker.Serve(os.Stdin, os.Stdout) },
	}
}
