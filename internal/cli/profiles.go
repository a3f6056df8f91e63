package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/org/infraweaver/internal/config"
	"github.com/org/infraweaver/internal/job"
)

func profilesCommand(exit *status) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profiles",
		Short: "Check the profiles, and print their names as a JSON list",
		Long: `Check the profiles in ` + config.ProfileDir + `, and print their names as a JSON list.
Files whose names start with _, and those that say "exclude: true", are left out.`,
		Example: `  infraweaver profiles`,
		Args:    cobra.NoArgs,
	}
	workspace := cmd.Flags().String("workspace", "", "The repository's `folder`, if it is not the enclosing one.")
	cmd.Run = func(*cobra.Command, []string) {
		request := newRequest()
		request.Settings = config.Defaults(config.Run)
		request.Settings.Workspace, request.Settings.ListProfiles = *workspace, true
		request.Settings.GitHubToken = os.Getenv("INFRAWEAVER_GITHUB_TOKEN") // to fetch a pull request's base commit
		exit.code = job.Run(context.Background(), request)
	}
	return cmd
}
