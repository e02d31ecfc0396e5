package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentkit/core/skill"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

func schemaVerb() *cobra.Command {
	formats := []string{"dataflow", "skill"}
	return &cobra.Command{
		Use:               "schema dataflow|skill",
		Short:             "Print the JSON Schema of dataflow or skill files, for an editor",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			switch args[0] {
			case "dataflow":
				_, err = fmt.Print(dataflowSchema())
			case "skill":
				_, err = fmt.Print(schema.Publish(skill.FileSchema()))
			default:
				err = badInput(fmt.Errorf("there is no schema %.80q%s", args[0], suggest.Hint(args[0], formats)))
			}
			return err
		},
	}
}

func dataflowSchema() string { return schema.Publish(graph.FileSchema(builtInKinds())) }
