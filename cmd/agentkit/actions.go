package main

import (
	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/internal/schema"
)

func actionsVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:   "actions",
		Short: "List the actions that the running flow offers",
		Args:  cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		actions, err := c.Actions(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd, actions, inertTable("", actionRows(actions)))
	})
}

// actionRows gives a row for each action, and an indented one for each of its parameters.
func actionRows(actions []catalog.Action) (rows [][]string) {
	for _, action := range actions {
		rows = append(rows, []string{action.Name, action.Risk, action.Description})
		for _, param := range schema.List(parseSchema(action.Params)) {
			rows = append(rows, fieldRow("  "+param.Name+"=", param.Type, about(param)))
		}
	}
	return rows
}
