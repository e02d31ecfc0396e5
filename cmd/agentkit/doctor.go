package main

import (
	"errors"

	"github.com/spf13/cobra"

	"agentkit/cmd/agentkit/doctor"
)

func doctorVerb() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "List this machine's board, buses, sensors, cameras, browser, phones and desktop, and how to fix what does not work",
		Long: `List this machine's board, buses, sensors, cameras, browser, phones and desktop, and for each
problem the command that fixes it. It changes nothing and probes no bus.
It looks at no other machine of a flow: run it on each.

It exits 1 if there is an error: something is there and this user cannot use it, or
the power supply is too weak. A warning, about what is absent or switched off, exits 0.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result := doctor.Examine(cmd.Context())
			if err := report(cmd, result, doctorText(result)); err != nil || result.OK {
				return err
			}
			return reported{errors.New("doctor found an error")}
		},
	}
}

func doctorText(result doctor.Report) string {
	var rows [][]string
	for _, area := range result.Areas {
		lines := area.Found
		if len(lines) == 0 && len(area.Problems) == 0 {
			lines = []string{"none"}
		}
		for _, problem := range area.Problems {
			level := "error: "
			if problem.Warning {
				level = "warning: "
			}
			if lines = append(lines, level+problem.Message); problem.Fix != "" {
				lines = append(lines, "  fix: "+problem.Fix)
			}
		}
		name := area.Name
		for _, line := range lines {
			rows, name = append(rows, []string{name, line}), ""
		}
	}
	return table("", rows)
}
