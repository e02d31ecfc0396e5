package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/bus"
)

func pubVerb() *cobra.Command {
	verb := asksFlow(&cobra.Command{
		Use:   "pub NODE/OUTPUT VALUE",
		Short: "Send one value on an output, as if its node had",
		Long: `Send one value on an output, as if its node had.

VALUE is JSON, a bare word or number, or - to read standard input.
Put -- before a negative number.`,
		Example:           "  agentkit pub sensor/reading 35\n  agentkit pub sensor/reading '{\"celsius\": 35}'",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFromFlow(listOutputs),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		p := client.Publication{Output: args[0], Text: args[1]}
		if p.Text == "-" {
			text, err := io.ReadAll(io.LimitReader(os.Stdin, bus.MaxPost+1))
			if err != nil {
				return err
			}
			if len(text) > bus.MaxPost {
				return badInput(fmt.Errorf("the value is over pub's limit of %d MiB", bus.MaxPost>>20))
			}
			p.Text = string(text)
		}
		if err := c.Publish(cmd.Context(), p); err != nil || !wantsJSON(cmd) {
			return err
		}
		return printJSON(map[string]bool{"ok": true})
	})
	verb.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; put -- before a value that starts with -", err)
	})
	return verb
}
