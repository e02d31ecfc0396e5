// Command my-device is an AgentKit node that reads a number from a file, as a sensor in /sys offers it.
package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agentkit/dataflow/node"
)

type config struct {
	File string `json:"file" required:"true" doc:"The file that holds the number"`
}

type reading struct {
	Value float64 `json:"value"`
}

var kind = node.Define("my-device", "Reads a number from a file.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Takes a reading at each message.")
	out := node.Output[reading](d, "reading", "Each reading.")
	read := node.Action[node.None, reading](d, "read", node.Read, "Takes one reading.")

	return func(context.Context) (io.Closer, error) {
		take := func(ctx context.Context) (reading, error) { return measure(ctx, c) }
		tick.On(func(ctx context.Context, _ node.Tick) error { return out.SendFrom(ctx, take) })
		read.Serve(func(ctx context.Context, _ node.None) (reading, error) { return take(ctx) })
		return nil, nil
	}
})

// measure talks to the device: put your own code here. Under --sim it reads the
// file my-device.value on the simulated board instead, and gives 42 without one.
func measure(ctx context.Context, c config) (reading, error) {
	file, simDir := c.File, node.SimDir(ctx)
	if simDir != "" {
		file = filepath.Join(simDir, "my-device.value")
	}
	text, err := os.ReadFile(file)
	if simDir != "" && errors.Is(err, fs.ErrNotExist) {
		return reading{Value: 42}, nil
	} else if err != nil {
		return reading{}, err
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	return reading{Value: value}, err
}

func main() { node.Main(kind) }
