package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/internal/schema"
)

func callVerb() *cobra.Command {
	var params string
	var own ownFlow
	var timeout duration
	verb := picksFlow(&cobra.Command{
		Use:               "call NODE.ACTION [key=value ...]",
		Short:             "Perform one action, and print its result as JSON",
		Example:           "  agentkit call sensor.read\n  agentkit call led.set state=on hold=10m",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFromFlow(listCallWords),
		RunE: func(cmd *cobra.Command, args []string) error {
			call := client.Call{Action: args[0], Timeout: time.Duration(timeout)}
			call.Fields, call.Params = args[1:], json.RawMessage(params)
			var outcome client.Outcome
			_, err := call.Tree()
			if err == nil {
				err = own.use(cmd, func(ctx context.Context, c *client.Client) error {
					return attend(ctx, c, false, func(ctx context.Context, progress func(gate.Event)) (err error) {
						outcome, err = c.Call(ctx, call, progress)
						return err
					})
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
	verb.Flags().Var(&timeout, "timeout", "how long the action may take (default 30s, and no limit for those of core)")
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
			for _, param := range schema.List(parseSchema(action.Params)) {
				words = append(words, cobra.CompletionWithDesc(param.Name+"=", about(param)))
			}
		}
	}
	return words
}
