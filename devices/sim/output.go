package sim

import (
	"context"
	"errors"

	"agentkit/devices/gpio"
)

// output is a line whose level is a file.
type output struct {
	*pin
	activeLow bool
}

// Output claims a line and writes its electrical level, "0\n" or "1\n", to
// gpio/NAME, where NAME is from [gpio.OnPi]. A reader never finds that
// file empty or half written. A second claim fails until the first is closed
// or its process has ended.
func (b Board) Output(line gpio.Line, initial bool) (gpio.Output, error) {
	p, err := b.claimPin("gpio", line.Name)
	if err != nil {
		return nil, err
	}
	o := output{p, line.ActiveLow}
	if err := o.Set(initial); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

func (o output) Set(on bool) error {
	if on != o.activeLow {
		return o.show("1\n")
	}
	return o.show("0\n")
}

// Watch only waits: the board has no chips to lose.
func (output) Watch(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
