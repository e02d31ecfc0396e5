package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
)

func reloadVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:   "reload",
		Short: "Apply the running flow's edited file, restarting only the nodes that changed",
		Long: `Apply the running flow's edited file, restarting only the nodes that changed.

The running flow reads the file, with its own environment. If the file has a mistake,
a build fails or a machine refuses its nodes, nothing changes. A halt stays.`,
		Args: cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		done, err := c.Reload(cmd.Context())
		if err != nil && wantsJSON(cmd) {
			return errors.Join(reported{err}, printJSON(client.Outcome{Error: catalog.Classify(err)}))
		}
		if err != nil {
			return err
		}
		result := struct {
			OK bool `json:"ok"`
			client.Reloaded
		}{len(done.Errors) == 0, done}
		if err := report(cmd, result, reloadText(done)); err != nil {
			return err
		}
		if !wantsJSON(cmd) {
			for _, warning := range done.Warnings {
				fmt.Fprintln(os.Stderr, warning)
			}
		}
		if !result.OK {
			return fmt.Errorf("reloaded, but %s", strings.Join(done.Errors, "\n"))
		}
		return nil
	})
}

func reloadText(done client.Reloaded) string {
	var rows [][]string
	for _, group := range []struct {
		title string
		nodes []string
	}{{"started", done.Started}, {"restarted", done.Restarted}, {"stopped", done.Stopped}, {"kept", done.Kept}} {
		if len(group.nodes) > 0 {
			rows = append(rows, []string{group.title + ":", strings.Join(group.nodes, ", ")})
		}
	}
	text := table("", rows)
	for _, machine := range done.Unreachable {
		text += fmt.Sprintf("machine %q is out of reach, and gets its nodes when it connects\n", machine)
	}
	return text
}
