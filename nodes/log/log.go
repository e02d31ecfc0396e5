// Package log is the node kind that prints what it receives.
package log

import (
	"context"
	"fmt"
	"io"
	"strings"

	"agentkit/dataflow/node"
)

// maxShown is where a long value is cut.
const maxShown = 4096

// Kind declares the node.
var Kind = node.Define("log", "Prints each message, for `agentkit run` and `agentkit logs` to show.", func(d *node.Decl, _ node.None) node.Opener {
	inputs := d.WiredInputs()

	return func(context.Context) (io.Closer, error) {
		for _, in := range inputs {
			in.On(func(_ context.Context, v node.Value) error {
				text, err := v.MarshalJSON()
				if err != nil {
					return fmt.Errorf("input %q: %w", in.Name(), err)
				}
				if len(text) > maxShown {
					text = fmt.Appendf(nil, "%s… (%d bytes in all)", strings.ToValidUTF8(string(text[:maxShown]), ""), len(text))
				}
				// Printed, since the logger would hold back a value that repeats.
				_, err = fmt.Printf("%s: %s\n", in.Name(), text)
				return err
			})
		}
		return nil, nil
	}
})
