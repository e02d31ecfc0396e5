// Command probe holds the nodes through which the tests watch a flow. Its first argument
// picks one, and the second is the node's id, so that /proc shows it.
//
// A node that witnesses something appends "TIME VALUE" to witness/ID on its simulated
// board. TIME is the kernel's monotonic clock in milliseconds, which all hosts of a test
// share and the product never compares. A stamp is a command whose value is such a time,
// so the line that it leaves tells how old it was.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"agentkit/dataflow/node"
)

func main() {
	for _, kind := range []*node.Kind{stamper, camera, reader, valve, lamp, ledger} {
		if kind.Name() == os.Args[1] {
			node.Main(kind)
		}
	}
	log.Fatalf("there is no probe %q", os.Args[1])
}

func now() int64 {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &t); err != nil {
		panic(err)
	}
	return t.Nano() / 1e6
}

func witness(ctx context.Context, value int64) error {
	path := filepath.Join(node.SimDir(ctx), "witness", node.ID(ctx))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, now(), value)
	return errors.Join(err, file.Close())
}
