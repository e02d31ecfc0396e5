// Command average is a node that smooths a number.
package main

import (
	"context"
	"io"

	"agentkit/dataflow/node"
)

type config struct {
	Window int `json:"window" default:"5" min:"1" doc:"How many values to average"`
}

var kind = node.Define("average", "Averages the latest values.", func(d *node.Decl, c config) node.Opener {
	in := node.Input[float64](d, "value", "The values.")
	out := node.Output[float64](d, "mean", "Their mean, after each one.")
	reset := node.Action[node.None, node.None](d, "reset", node.Act, "Forgets the values.").Repeatable()

	return func(context.Context) (io.Closer, error) {
		var latest []float64
		in.On(func(ctx context.Context, v float64) error {
			latest = append(latest[max(0, len(latest)+1-c.Window):], v)
			sum := 0.0
			for _, v := range latest {
				sum += v
			}
			return out.Send(ctx, sum/float64(len(latest)))
		})
		reset.Serve(func(context.Context, node.None) (node.None, error) {
			latest = nil
			return node.None{}, nil
		})
		return nil, nil
	}
})

func main() { node.Main(kind) }
