package main

import "github.com/spf13/cobra"

func graphVerb() *cobra.Command {
	return takesFile(&cobra.Command{
		Use:   "graph",
		Short: "Print a flow as a Mermaid diagram",
	}, func(cmd *cobra.Command, file string) error {
		flow, err := loadFlow(file)
		if err != nil {
			return err
		}
		diagram := flow.Mermaid()
		return report(cmd, map[string]string{"name": flow.Name, "mermaid": diagram}, diagram)
	})
}
