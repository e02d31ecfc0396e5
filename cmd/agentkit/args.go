package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/internal/suggest"
)

// explainArgs makes a verb name the argument that is missing or one too many,
// where cobra would only count them. The names are those of the verb's Use.
func explainArgs(verb *cobra.Command) {
	accepts := verb.Args
	if accepts == nil {
		return
	}
	verb.Args = func(cmd *cobra.Command, args []string) error {
		if accepts(cmd, args) == nil {
			return nil
		}
		names := strings.Fields(cmd.Use)[1:]
		if len(args) < len(names) {
			return fmt.Errorf("%s is missing", names[len(args)])
		}
		return fmt.Errorf("unexpected argument %q", args[len(names)])
	}
}

// hasVerbs makes a verb that does nothing but hold others.
func hasVerbs(verb *cobra.Command, subs ...*cobra.Command) *cobra.Command {
	var names []string
	for _, sub := range subs {
		explainArgs(sub)
		verb.AddCommand(sub)
		names = append(names, sub.Name())
	}
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return badInput(fmt.Errorf("there is no verb \"%s %s\"%s", verb.Name(), args[0], suggest.Hint(args[0], names)))
	}
	return verb
}
