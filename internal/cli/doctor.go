package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/doctor"
)

func doctorCommand(exit *status) *cobra.Command {
	var asJSON bool
	var isolation string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Prove each guarantee on this machine, and show which launchers work",
		Example: `  infraweaver doctor
  infraweaver doctor --json --isolation userns`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := doctor.Examine(isolation)
			if err != nil {
				return err
			}
			if !report.OK {
				exit.code = 1
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				return encoder.Encode(report)
			}
			report.Print(cmd.OutOrStdout())
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print the findings as JSON.")
	cmd.Flags().StringVar(&isolation, "isolation", "auto", "The `launcher` to prove the guarantees with: direct, sudo, userns or auto.")
	cmd.Flag("isolation").Annotations = map[string][]string{config.Choices: {"auto", "direct", "sudo", "userns"}}
	return cmd
}

func probeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.ProbeCommand,
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return doctor.Probe(args[0]) },
	}
}
