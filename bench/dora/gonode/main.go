// Command gonode is the Go node of the comparison with dora-rs. It links what a user's node would.
//
//	gonode agentkit|bare sender|relay|receiver FOLDER [PROFILE]
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/pprof"

	"agentkit/dataflow/node"
)

func main() {
	if err := play(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gonode:", err)
		os.Exit(1)
	}
}

func play(args []string) error {
	if len(args) < 3 {
		return fmt.Errorf("got %d arguments; bench/dora starts this program", len(args))
	}
	system, role, folder := args[0], args[1], args[2]
	if len(args) > 3 {
		file, err := os.Create(args[3])
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	if system == "bare" {
		return playBare(role, folder)
	}
	node.Main(node.Define(role, "Takes part in the comparison.", func(d *node.Decl, _ node.None) node.Opener {
		return declare(d, role, folder)
	}))
	return nil
}

type array = node.Array[uint8]

func declare(d *node.Decl, role, folder string) node.Opener {
	var in *node.In[array]
	var out *node.Out[array]
	if role != "sender" {
		in = node.Input[array](d, "data", "The messages.")
	}
	if role != "receiver" {
		out = node.Output[array](d, "data", "The messages.")
	}
	return func(ctx context.Context) (io.Closer, error) {
		if role == "relay" {
			in.On(out.Send)
			return nil, nil
		}
		control, err := dial(folder, role)
		if err != nil {
			return nil, err
		}
		if role == "receiver" {
			m := meter{control: control}
			in.On(func(_ context.Context, data array) error { return m.receive(data) })
		} else {
			node.Go(ctx, func(ctx context.Context) error { return obey(control, outletOf(ctx, out)) })
		}
		return ending{control}, nil
	}
}

func outletOf(ctx context.Context, out *node.Out[array]) outlet {
	return outlet{
		copy: func(data []byte) error { return out.Send(ctx, data) },
		borrow: func(size int, fill func([]byte)) error {
			return out.Borrow(ctx, size, nil, func(lent array) error { fill(lent); return nil })
		},
	}
}

// ending also writes the profile, since [node.Main] exits.
type ending struct{ control io.Closer }

func (e ending) Close() error {
	pprof.StopCPUProfile()
	return e.control.Close()
}
