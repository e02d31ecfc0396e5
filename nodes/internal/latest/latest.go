// Package latest keeps the newest value of each of a node's inputs, for the kinds
// that evaluate expressions over them.
package latest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"agentkit/dataflow/node"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

// Inputs are all the inputs that the file wires. Its lock is held during the
// callbacks of Watch, and must be held for Values.
type Inputs struct {
	sync.Mutex
	decl    *node.Decl
	ports   []*node.In[node.Value]
	schemas map[string]*schema.Schema
	used    []string
	values  map[string]any
	lost    map[string]bool
}

// Declare declares the wired inputs, each a variable of the same name.
func Declare(d *node.Decl) *Inputs {
	in := &Inputs{
		decl: d, ports: d.WiredInputs(),
		schemas: map[string]*schema.Schema{}, values: map[string]any{}, lost: map[string]bool{},
	}
	if len(in.ports) == 0 {
		d.Reject("", errors.New("it has no inputs to evaluate; add one, such as inputs: {reading: sensor/reading}"))
	}
	for _, port := range in.ports {
		if err := expr.CheckName(port.Name()); err != nil {
			d.RejectInput(port.Name(), err)
		}
		in.schemas[port.Name()], _ = schema.Parse(port.SourceSchema()) // an unreadable schema is an unknown one
	}
	return in
}

// Compile compiles the expression under a config key, or rejects it and returns nil.
func (in *Inputs) Compile(key, source string, compile func(string, map[string]*schema.Schema) (*expr.Program, error)) *expr.Program {
	if len(in.ports) == 0 {
		return nil
	}
	program, err := compile(source, in.schemas)
	if err != nil {
		in.decl.Reject(key, err)
		return nil
	}
	in.used = append(in.used, program.Uses()...)
	return program
}

// Watch calls changed after each message, and also when an input times out. If a
// source fails for good, the node finishes, which passes the failure on downstream.
func (in *Inputs) Watch(changed func(ctx context.Context) error) {
	for _, port := range in.ports {
		name := port.Name()
		port.On(func(ctx context.Context, v node.Value) error {
			in.Lock()
			defer in.Unlock()
			view, err := v.View()
			in.values[name], in.lost[name] = view, err != nil
			if err != nil {
				return fmt.Errorf("input %q: %w", name, err)
			}
			return changed(ctx)
		})
		port.OnLost(func(ctx context.Context, forGood bool) error {
			in.Lock()
			defer in.Unlock()
			in.lost[name] = true
			if forGood {
				return node.ErrDone
			}
			return changed(ctx)
		})
	}
}

// Values returns the variables, or false while an input that the expressions use
// has yet to speak, or any input is lost: an answer then could mask a dead sensor.
func (in *Inputs) Values() (map[string]any, bool) {
	for _, lost := range in.lost {
		if lost {
			return nil, false
		}
	}
	return in.values, !slices.ContainsFunc(in.used, func(name string) bool {
		_, heard := in.values[name]
		return !heard
	})
}
