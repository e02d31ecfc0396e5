// Package button is the node kind that reads a GPIO line: a button, a switch or a pulse meter.
package button

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/gpio"
	"agentkit/devices/sim"
	"agentkit/nodes/led"
)

type config struct {
	Line      string        `json:"line" required:"true" doc:"The GPIO line: a name such as GPIO17, a header pin such as pin 11, or chip:offset"`
	Bias      gpio.Bias     `json:"bias" enum:"pull_up,pull_down,none" default:"pull_up" doc:"The chip's own resistor on the line"`
	ActiveLow *bool         `json:"active_low" doc:"Pressed is the low level (default: true with pull_up, else false)"`
	Debounce  time.Duration `json:"debounce" default:"10ms" doc:"How long a level must last to count, at most 10s; 0 for a fast meter"`
	LongPress time.Duration `json:"long_press" default:"1s" doc:"How long a press must last to be long; 0 for never"`
}

// Kind declares the node.
var Kind = node.Define("button", "Reads a button, a switch or a pulse meter on a GPIO line.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Sends state, count and rate at each message.")
	state := node.Output[bool](d, "state", "Whether it is pressed: at start, at each change and at each tick.")
	events := map[gpio.Event]*node.Out[bool]{
		gpio.Press:     node.Output[bool](d, "press", "True, at each press."),
		gpio.Release:   node.Output[bool](d, "release", "True, at each release."),
		gpio.LongPress: node.Output[bool](d, "long_press", "True, once a press has lasted for long_press."),
	}
	count := node.Output[uint64](d, "count", "The presses or pulses since the node started, at each tick.")
	rate := node.Output[float64](d, "rate", "Pulses per second since the previous rate: at each tick but the first, and at most every 50 ms.")
	read := node.Action[node.None, gpio.Reading](d, "read", node.Read, "Returns whether it is pressed, and the count.")
	led.ClaimLine(d, c.Line)
	if c.Debounce > 10*time.Second {
		d.Reject("debounce", errors.New("must be at most 10s; a unit may be missing, as in 20ms"))
	}
	sense := gpio.Sense{Line: gpio.Line{Name: c.Line, ActiveLow: c.Bias == gpio.PullUp}, Bias: c.Bias, Debounce: c.Debounce}
	if c.ActiveLow != nil {
		sense.ActiveLow = *c.ActiveLow
	}

	return func(ctx context.Context) (io.Closer, error) {
		open := gpio.OpenInput
		if dir := node.SimDir(ctx); dir != "" {
			open = sim.Board(dir).Input
		}
		button, err := gpio.NewButton(func() (gpio.Input, error) { return open(sense) }, c.LongPress)
		if err != nil {
			return nil, err
		}
		var sending sync.Mutex // so that a tick's state cannot overtake a newer one
		sendState := func(ctx context.Context) (gpio.Reading, error) {
			sending.Lock()
			defer sending.Unlock()
			now, err := button.Read()
			if err != nil {
				return now, err
			}
			return now, state.Send(ctx, now.State)
		}
		node.Go(ctx, func(ctx context.Context) error {
			button.Run(ctx, func(event gpio.Event) {
				var err error
				if event == gpio.Measured {
					err = rate.Send(ctx, button.Rate())
				} else if event != gpio.LongPress {
					_, err = sendState(ctx)
				}
				if out := events[event]; out != nil && err == nil {
					err = out.Send(ctx, true)
				}
				if err != nil && ctx.Err() == nil {
					node.Log(ctx).Error(err.Error())
				}
			})
			return nil
		})
		tick.On(func(ctx context.Context, _ node.Tick) error {
			now, err := sendState(ctx)
			if err != nil { // logged once, above
				return nil
			}
			button.Measure()
			return count.Send(ctx, now.Count)
		})
		read.Serve(func(context.Context, node.None) (gpio.Reading, error) { return button.Read() })
		return button, nil
	}
})
