// Package native is the node kind that offers the functions of a C library.
package native

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"agentkit/bridges/clib"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
)

// queueAllowance is the time that a call has beyond its function's own.
const queueAllowance = 25 * time.Second

// Kind declares the node.
var Kind = node.Define("native", "Offers the functions of a C library as actions, inputs and outputs.", func(d *node.Decl, c config) node.Opener {
	lib := &library{plan: newPlan(d, c)}
	tick := node.Input[node.Tick](d, "tick", "Calls each function that has poll.")
	var failsafe *node.SafeCall
	if c.Safe != nil {
		failsafe = node.Failsafe(d)
	}
	var attach []func()
	var polls []func(context.Context) error
	for _, name := range slices.Sorted(maps.Keys(lib.offered)) {
		attach = append(attach, offer(d, lib, name))
		if f := lib.offered[name]; c.Functions[name].Poll {
			out := node.Output[map[string]any](d, name, "The result of "+f.Symbol+", at each tick.")
			out.Narrow(schema.Marshal(f.Result))
			polls = append(polls, func(ctx context.Context) error {
				return out.SendFrom(ctx, func(context.Context) (map[string]any, error) { return lib.call(f, nil) })
			})
		}
	}

	return func(ctx context.Context) (io.Closer, error) {
		if err := lib.open(ctx); err != nil {
			return nil, err
		}
		if failsafe != nil {
			failsafe.Do(lib.makeSafe)
		}
		for _, serve := range attach {
			serve()
		}
		tick.On(func(ctx context.Context, _ node.Tick) (err error) {
			for _, poll := range polls {
				if ctx.Err() == nil {
					err = errors.Join(err, poll(ctx))
				}
			}
			return err
		})
		node.Go(ctx, lib.watch)
		return lib, nil
	}
})

// offer declares a function's action and, if it acts on parameters, its input.
// It returns what attaches their handlers.
func offer(d *node.Decl, lib *library, name string) (attach func()) {
	f, c := lib.offered[name], lib.Functions[name]
	risk := map[string]node.Risk{"read": node.Read, "act": node.Act, "critical": node.Critical}[c.Risk]
	summary := cmp.Or(c.Description, "Calls "+f.Symbol+".")
	action := node.Action[node.Value, map[string]any](d, name, risk, summary).Narrow(schema.Marshal(f.Params)).Timeout(f.Timeout + queueAllowance)
	if c.Repeatable {
		action.Repeatable()
	}
	var in *node.In[node.Value]
	if risk == node.Act && len(f.Params.Required) > 0 {
		in = node.Commands[node.Value](d, name, summary)
	}
	return func() {
		action.Serve(func(_ context.Context, params node.Value) (map[string]any, error) { return callWith(lib, f, params) })
		if in != nil {
			in.On(func(_ context.Context, params node.Value) error {
				_, err := callWith(lib, f, params)
				return err
			})
		}
	}
}

func callWith(lib *library, f *clib.Function, params node.Value) (map[string]any, error) {
	view, err := params.View()
	if err != nil {
		return nil, node.Errorf(node.Invalid, "%w", err)
	}
	return lib.call(f, adapt(f.Params, view))
}

// adapt lets a message of one field, whatever its name, be a function's one parameter.
func adapt(params *schema.Schema, view any) any {
	if len(params.Required) == 1 {
		view = schema.Adapt(params.Properties[params.Required[0]], view)
	}
	return schema.Adapt(params, view)
}
