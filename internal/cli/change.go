package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/org/infraweaver/internal/change/inside"
)

func changeCommand(exit *status) *cobra.Command {
	return &cobra.Command{
		Use:    inside.Command,
		Hidden: true,
		Run: func(*cobra.Command, []string) {
			if err := inside.Serve(os.Stdin, os.Stdout); err != nil {
				fmt.Fprintln(os.Stderr, err)
				exit.code = 1
			}
		},
	}
}
