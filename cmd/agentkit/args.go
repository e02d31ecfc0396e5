package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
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
