package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"agentkit/dataflow/node"
	"agentkit/dataflow/supervisor"
	"agentkit/nodes"
)

// nodeGCPercent trades a little time for memory, which a board has less of.
const nodeGCPercent = 50

// beFrugal sets the Go runtime up for a process that mostly waits, unless the
// environment says otherwise. With one processor, an arriving message wakes no
// second thread to look for work, and memory does not grow with the number of cores.
func beFrugal() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(nodeGCPercent)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// runNode makes this process a built-in node. It does not return.
func runNode(name string) {
	beFrugal()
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
	beFrugal()
	if err := supervisor.Guard(context.Background(), args[0], args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "agentkit: guardian:", err)
		os.Exit(exitFailed)
	}
	os.Exit(0)
}
