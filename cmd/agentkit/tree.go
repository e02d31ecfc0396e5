package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/bridges/android/views"
	"agentkit/bridges/uitree"
)

func treeVerb() *cobra.Command {
	var accessKit bool
	verb := &cobra.Command{
		Use:   "tree FILE",
		Short: "Print a saved UI tree as a whole snapshot",
		Long: "Print a saved UI tree as a whole snapshot.\n\n" +
			"FILE holds AccessKit JSON, lines from `agentkit echo NODE/tree`, the XML of Android's\n" +
			"`uiautomator dump`, or a reply of the Droidrun Portal. A - reads standard input.",
		Example: "  agentkit tree window.json\n  adb exec-out uiautomator dump /dev/tty | agentkit tree -\n" +
			"  agentkit echo browser/tree -n 1 | agentkit tree - --accesskit",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			tree, err := loadTree(args[0])
			if err != nil {
				return badInput(err)
			}
			if !accessKit {
				text := tree.Snapshot(0, 0).Text
				return report(cmd, map[string]any{"text": text, "count": tree.Len()}, text)
			}
			exported, err := tree.AccessKit()
			if err != nil {
				return badInput(err)
			}
			_, err = fmt.Printf("%s\n", exported)
			return err
		},
	}
	verb.Flags().BoolVar(&accessKit, "accesskit", false, "print the tree as AccessKit JSON")
	return verb
}

func loadTree(path string) (tree *uitree.Tree, err error) {
	file := os.Stdin
	if path == "-" {
		path = "standard input"
	} else if file, err = os.Open(path); err != nil {
		return nil, err
	}
	defer file.Close()
	if tree, err = uitree.Parse(file, views.Forms()...); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tree, nil
}
