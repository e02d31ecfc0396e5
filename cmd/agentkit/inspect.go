package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/internal/home"
	"agentkit/internal/version"
)

// inspection is what `inspect --json` prints. Flow is empty when nothing runs.
type inspection struct {
	Flow     string         `json:"flow"`
	Machines []client.Build `json:"machines"`
}

func inspectVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "inspect",
		Short: "Show exactly which build each machine runs or, with nothing running, which this is",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			own := version.Identify()
			found := inspection{Machines: []client.Build{{Name: graph.Local, Identity: own}}}
			flow, err := pickFlow(cmd)
			if err == nil {
				found.Flow = flow.Name
				err = withClient(cmd.Context(), flow, connectWait, func(c *client.Client) (err error) {
					found.Machines, err = c.Inspect(cmd.Context())
					return err
				})
			} else if errors.Is(err, home.ErrNotRunning) && flowName(cmd) == "" {
				fmt.Fprintln(os.Stderr, "No flow is running, so this is the command's own build.")
				err = nil
			}
			if err != nil {
				return err
			}
			if len(found.Machines) > 0 && found.Machines[0].SHA256 != own.SHA256 {
				fmt.Fprintf(os.Stderr, "This command is another build than the one that runs here: %s, SHA-256 %s.\n", version.Build(), own.SHA256)
			}
			return report(cmd, found, describeBuilds(found.Machines))
		},
	})
}

func describeBuilds(builds []client.Build) string {
	rows := [][]string{{"MACHINE", "VERSION", "COMMIT", "PLATFORM", "SHA256", ""}}
	var absent strings.Builder
	for _, b := range builds {
		if b.Error != "" {
			fmt.Fprintf(&absent, "%s: %s\n", b.Name, b.Error)
			continue
		}
		commit, origin := fmt.Sprintf("%.12s", cmp.Or(b.Commit, "unknown")), ""
		if b.Dirty {
			commit += ".dirty"
		}
		if b.Deployed {
			origin = "deployed"
		}
		rows = append(rows, []string{b.Name, b.Version, commit, b.OS + "/" + b.Arch, cmp.Or(b.SHA256, "unknown"), origin})
	}
	return table("", rows) + absent.String()
}
