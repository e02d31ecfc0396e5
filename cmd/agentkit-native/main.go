//go:build linux || darwin

// Command agentkit-native holds a C library for a node of kind native, which starts it.
// It is a program of its own so that agentkit stays static, and outlives the library's crashes.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"agentkit/bridges/clib/wire"
)

// The library is loaded and called on the main thread alone, which some insist on.
func init() { runtime.LockOSThread() }

func main() {
	var pipe syscall.Stat_t
	if syscall.Fstat(wire.RequestFD, &pipe) != nil || pipe.Mode&syscall.S_IFMT != syscall.S_IFIFO {
		fmt.Fprintln(os.Stderr, "agentkit-native is started by agentkit, for a node with `kind: native`; keep it beside agentkit or in PATH")
		os.Exit(2)
	}
	// A signal to the node's process group must leave the library able to make the safe call.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	syscall.CloseOnExec(wire.RequestFD)
	syscall.CloseOnExec(wire.ReplyFD)
	requests := json.NewDecoder(os.NewFile(wire.RequestFD, "requests"))
	replies := json.NewEncoder(os.NewFile(wire.ReplyFD, "replies"))
	answer := func(reply wire.Reply, err error) {
		if err != nil {
			reply.Error = err.Error()
		}
		if replies.Encode(reply) != nil {
			os.Exit(1)
		}
	}

	var open wire.Open
	if requests.Decode(&open) != nil {
		os.Exit(1)
	}
	calls := make(chan wire.Call)
	go func() {
		for {
			var call wire.Call
			if requests.Decode(&call) != nil {
				os.Exit(0) // the node is gone, so even a call that hangs must end
			}
			calls <- call
		}
	}()
	lib, err := load(open)
	answer(wire.Reply{}, err)
	for call := range calls {
		answer(lib.call(call))
	}
}
