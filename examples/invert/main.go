// Command invert is a node that makes the negative of each frame, and copies neither.
package main

import (
	"context"
	"io"

	"agentkit/dataflow/node"
)

var kind = node.Define("invert", "Makes negatives.", func(d *node.Decl, _ node.None) node.Opener {
	in := node.Input[node.Array[uint8]](d, "image", "The pixels of a frame.")
	out := node.Output[node.Array[uint8]](d, "negative", "Their negative, with the same metadata.")

	return func(context.Context) (io.Closer, error) {
		in.On(func(ctx context.Context, image node.Array[uint8]) error {
			return out.Borrow(ctx, len(image), in.Message().Metadata, func(negative node.Array[uint8]) error {
				for i, level := range image {
					negative[i] = 255 - level
				}
				return nil
			})
		})
		return nil, nil
	}
})

func main() { node.Main(kind) }
