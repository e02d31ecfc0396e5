// Package pid is the node kind that holds a measured value at a setpoint.
package pid

import (
	"context"
	"errors"
	"io"
	"time"

	"agentkit/dataflow/node"
)

type config struct {
	Setpoint *float64      `json:"setpoint" doc:"The value to hold, until the setpoint input or the tune action gives another"`
	KP       float64       `json:"kp" required:"true" min:"0" doc:"Output per unit of error"`
	KI       float64       `json:"ki" min:"0" doc:"Output per unit of error and second"`
	KD       float64       `json:"kd" min:"0" doc:"Output per unit of change each second"`
	Min      float64       `json:"min" doc:"The lowest output"`
	Max      float64       `json:"max" default:"1" doc:"The highest output"`
	Reverse  bool          `json:"reverse" doc:"More output lowers the value, as with a fan or a cooler"`
	Cycle    time.Duration `json:"cycle" default:"10s" doc:"The period of the state output"`
}

type tuning struct {
	Setpoint *float64 `json:"setpoint" doc:"The value to hold"`
	KP       *float64 `json:"kp" min:"0" doc:"Output per unit of error"`
	KI       *float64 `json:"ki" min:"0" doc:"Output per unit of error and second"`
	KD       *float64 `json:"kd" min:"0" doc:"Output per unit of change each second"`
}

// Kind declares the node.
var Kind = node.Define("pid", "Holds a measured value at a setpoint.", func(d *node.Decl, c config) node.Opener {
	value := node.Input[float64](d, "value", "The measurement. Each one gives one output.")
	setpoint := node.Input[float64](d, "setpoint", "A new setpoint. While this input is timed out, the node is silent.")
	output := node.Output[float64](d, "output", "The effort, from min to max, such as a duty for pwm.")
	state := node.Output[bool](d, "state", "For a relay: true for the effort's share of each cycle.")
	get := node.Action[node.None, status](d, "get", node.Read, "Returns the setpoint, the gains and the latest step.")
	tune := node.Action[tuning, status](d, "tune", node.Act, "Changes the setpoint or the gains until the node restarts.").Repeatable()
	switch {
	case c.Min >= c.Max:
		d.Reject("max", errors.New("it must be more than min"))
	case c.Cycle <= 0:
		d.Reject("cycle", errors.New("it must be more than zero"))
	case c.Setpoint == nil && !setpoint.Wired():
		d.Reject("", errors.New("it has nothing to aim for: add setpoint to the config, or wire the setpoint input"))
	}

	return func(context.Context) (io.Closer, error) {
		loop, blind := newController(c), false
		value.On(func(ctx context.Context, measured float64) error {
			if blind || loop.Setpoint == nil {
				return nil
			}
			effort, on, err := loop.step(measured, time.Now())
			if err != nil {
				return err
			}
			return errors.Join(output.Send(ctx, effort), state.Send(ctx, on))
		})
		lost := func(_ context.Context, forGood bool) error {
			if loop.pause(); forGood {
				return node.ErrDone
			}
			return nil
		}
		value.OnLost(lost)
		setpoint.On(func(_ context.Context, v float64) error { loop.Setpoint, blind = &v, false; return nil })
		setpoint.OnLost(func(ctx context.Context, forGood bool) error { blind = true; return lost(ctx, forGood) })
		get.Serve(func(context.Context, node.None) (status, error) { return loop.status, nil })
		tune.Serve(func(_ context.Context, t tuning) (status, error) { return loop.tune(t), nil })
		return nil, nil
	}
})
