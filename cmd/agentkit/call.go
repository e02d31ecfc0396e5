package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
)

func callVerb() *cobra.Command {
	var params string
	var own ownFlow
	timeout := duration(30 * time.Second)
	verb := picksFlow(&cobra.Command{
		Use:               "call NODE.ACTION [key=value ...]",
		Short:             "Perform one action, and print its result as JSON",
		Example:           "  agentkit call sensor.read\n  agentkit call led.set state=on hold=10m",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFromFlow(listCallWords),
		RunE: func(cmd *cobra.Command, args []string) error {
			call := client.Call{Action: args[0], Fields: args[1:], Params: json.RawMessage(params), Timeout: time.Duration(timeout)}
			var outcome client.Outcome
			_, err := call.Tree()
			if err == nil {
				err = own.use(cmd, func(ctx context.Context, c *client.Client) (err error) {
					ctx, release := signal.NotifyContext(ctx, os.Interrupt)
					defer release()
					outcome, err = c.Call(ctx, call)
					return err
				})
			}
			if outcome.Run == "" {
				outcome.Error = callError(err)
			}
			if err := printJSON(outcome); err != nil {
				return err
			}
			if err != nil || outcome.OK {
				return err
			}
			return reported{outcome.Error}
		},
	})
	verb.Flags().StringVar(&params, "params", "", "the parameters as a `JSON` object")
	verb.Flags().Var(&timeout, "timeout", "how long the action may take")
	own.addFlags(verb)
	return verb
}

// callError classifies what kept a call from reaching the catalogue.
func callError(err error) *catalog.Error {
	failure := catalog.Classify(err)
	if exitCode(err) == exitBadInput {
		failure.Class = catalog.Invalid
	} else if _, classified := errors.AsType[*catalog.Error](err); !classified {
		failure.Class = catalog.Transient
	}
	return failure
}

func listCallWords(ctx context.Context, c *client.Client, args []string) (words []string) {
	actions, _ := c.Actions(ctx)
	for _, action := range actions {
		if len(args) == 0 {
			words = append(words, cobra.CompletionWithDesc(action.Name, action.Description))
		} else if action.Name == args[0] {
			for _, param := range fieldRows(action.Params) {
				words = append(words, cobra.CompletionWithDesc(param[0]+"=", param[2]))
			}
		}
	}
	return words
}
