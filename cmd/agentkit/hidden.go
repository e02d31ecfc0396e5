package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"agentkit/dataflow/node"
	"agentkit/dataflow/supervisor"
	"agentkit/nodes"
)

// nodeGCPercent trades a little time for memory, which a board has less of.
const nodeGCPercent = 50

// runNode makes this process a built-in node. It does not return.
func runNode(name string) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(nodeGCPercent)
	}
	for _, kind := range nodes.All() {
		if kind.Name() == name {
			node.Main(kind)
		}
	}
	fmt.Fprintf(os.Stderr, "agentkit: there is no kind %q\n", name)
	os.Exit(exitBadInput)
}

// runGuardian makes this process a flow's guardian. It does not return.
func runGuardian(args []string) {
	if len(args) != 2 {
		fmt.Fprintln(os.Stderr, "agentkit: the guardian is started by `agentkit run`")
		os.Exit(exitBadInput)
	}
	if err := supervisor.Guard(context.Background(), args[0], args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "agentkit: guardian:", err)
		os.Exit(exitFailed)
	}
	os.Exit(0)
}
