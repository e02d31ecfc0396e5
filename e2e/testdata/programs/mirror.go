package main

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"agentkit/dataflow/node"
	_ "agentkit/dataflow/node/nodearrow"
	pb "agentkit/proto/agentkit/v1"
)

// mirror decodes each kind of payload as its Go type, and sends that back with its metadata.
var mirror = node.Define("mirror", "Sends back what it gets.", func(d *node.Decl, _ node.None) node.Opener {
	attach := []func(){
		sendBack[*pb.Temperature](d, "message"), sendBack[map[string][]float64](d, "json"), sendBack[[]byte](d, "bytes"),
		sendBack[arrow.Array](d, "array"), sendBack[arrow.Record](d, "batch"),
	}
	// Go's JSON view of anything, to compare Python's with.
	subject, view := node.Input[node.Value](d, "view", ""), node.Output[any](d, "view", "")
	return func(context.Context) (io.Closer, error) {
		for _, attach := range attach {
			attach()
		}
		subject.On(func(ctx context.Context, v node.Value) error {
			return view.SendFrom(ctx, func(context.Context) (any, error) { return v.View() })
		})
		return nil, nil
	}
})

func sendBack[T any](d *node.Decl, name string) (attach func()) {
	in, out := node.Input[T](d, name, ""), node.Output[T](d, name, "")
	return func() {
		in.On(func(ctx context.Context, v T) error { return out.SendWith(ctx, v, in.Message().Metadata) })
	}
}
