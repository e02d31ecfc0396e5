// Command magnitude is a node that takes an Arrow record batch, and sends an Arrow array.
package main

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/dataflow/node"
	_ "agentkit/dataflow/node/nodearrow"
)

var kind = node.Define("magnitude", "Measures vectors.", func(d *node.Decl, _ node.None) node.Opener {
	in := node.Input[arrow.Record](d, "vectors", "A vector in each row, and a float64 column for each axis.")
	out := node.Output[*array.Float64](d, "lengths", "The length of each.")

	return func(context.Context) (io.Closer, error) {
		in.On(func(ctx context.Context, vectors arrow.Record) error {
			lengths := make([]float64, vectors.NumRows())
			for _, column := range vectors.Columns() {
				axis, ok := column.(*array.Float64)
				if !ok || axis.NullN() > 0 {
					return errors.New("every column must be float64, with no nulls")
				}
				for i, v := range axis.Float64Values() {
					lengths[i] = math.Hypot(lengths[i], v)
				}
			}
			builder := array.NewFloat64Builder(memory.DefaultAllocator)
			builder.AppendValues(lengths, nil)
			result := builder.NewFloat64Array()
			defer result.Release()
			return out.Send(ctx, result)
		})
		return nil, nil
	}
})

func main() { node.Main(kind) }
