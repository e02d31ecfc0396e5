package main

import (
	"context"
	"io"
	"os"

	"agentkit/dataflow/node"
)

type counterConfig struct {
	Step int `json:"step" default:"1" doc:"What each tick adds"`
}

type greeting struct {
	Target struct {
		Name string `json:"name" required:"true" doc:"Whom to greet"`
	} `json:"target" required:"true" doc:"Where the greeting goes"`
	Times int `json:"times" default:"1" doc:"How often"`
}

var counter = node.Define("counter", "Counts ticks.", func(d *node.Decl, c counterConfig) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Adds a step.")
	count := node.Output[int](d, "count", "The sum so far.")
	greet := node.Action[greeting, greeting](d, "greet", node.Read, "Returns its parameters.")
	refuse := node.Action[node.None, node.None](d, "refuse", node.Act, "Is always refused.")
	linger := node.Action[node.None, node.None](d, "linger", node.Act, "Works until it is cut short.")
	hang := node.Action[node.None, node.None](d, "hang", node.Act, "Never returns.")
	alarm := node.Action[node.None, node.None](d, "alarm", node.Read, "Halts the flow.")
	crash := node.Action[node.None, node.None](d, "crash", node.Act, "Ends the process.")

	return func(context.Context) (io.Closer, error) {
		sum := 0
		tick.On(func(ctx context.Context, _ node.Tick) error {
			sum += c.Step
			return count.Send(ctx, sum)
		})
		greet.Serve(func(ctx context.Context, g greeting) (greeting, error) {
			node.Log(ctx).Warn("greeted", "whom", g.Target.Name)
			return g, nil
		})
		refuse.Serve(func(context.Context, node.None) (node.None, error) {
			return node.None{}, node.Errorf(node.Business, "not today")
		})
		linger.Serve(func(ctx context.Context, _ node.None) (node.None, error) {
			node.Log(ctx).Info("lingering")
			<-ctx.Done()
			return node.None{}, ctx.Err()
		})
		alarm.Serve(func(ctx context.Context, _ node.None) (node.None, error) {
			return node.None{}, node.Halt(ctx, "the alarm went off")
		})
		hang.Serve(func(context.Context, node.None) (node.None, error) { select {} })
		crash.Serve(func(context.Context, node.None) (node.None, error) {
			os.Exit(7)
			return node.None{}, nil
		})
		return nil, nil
	}
})
