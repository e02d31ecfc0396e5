// Package mapper is the node kind "map", which computes a value from its inputs.
package mapper

import (
	"context"
	"fmt"
	"io"

	"agentkit/dataflow/node"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/latest"
)

type config struct {
	Expr string `json:"expr" required:"true" doc:"An expression over the inputs' latest values"`
}

// Kind declares the node.
var Kind = node.Define("map", "Computes a value from its inputs.", func(d *node.Decl, c config) node.Opener {
	inputs := latest.Declare(d)
	out := node.Output[any](d, "value", "The result, after each message. A nil result is not sent.")
	program := inputs.Compile("expr", c.Expr, expr.Compile)
	if program != nil {
		out.Narrow(schema.Marshal(program.Schema()))
	}

	return func(context.Context) (io.Closer, error) {
		inputs.Watch(func(ctx context.Context) error {
			values, ok := inputs.Values()
			if !ok {
				return nil
			}
			result, err := program.Eval(values)
			if err != nil {
				return fmt.Errorf("expr: %w", err)
			}
			if result == nil {
				return nil
			}
			return out.Send(ctx, result)
		})
		return nil, nil
	}
})
