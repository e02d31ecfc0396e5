package gpio

import (
	"context"
	"fmt"
	"time"

	"github.com/warthog618/go-gpiocdev"
)

// output is a line held through the character device.
type output struct {
	name string
	line *gpiocdev.Line
}

func openOutput(line Line, initial bool) (Output, error) {
	at, err := locate(line.Name)
	if err != nil {
		return nil, fmt.Errorf("line %s: %w", line.Name, err)
	}
	options := []gpiocdev.LineReqOption{
		gpiocdev.WithConsumer(consumer()),
		gpiocdev.AsOutput(value(initial)),
	}
	if line.ActiveLow {
		options = append(options, gpiocdev.AsActiveLow)
	}
	held, err := gpiocdev.RequestLine(at.chip, at.offset, options...)
	if err != nil {
		return nil, explainRequest(line.Name, at, "an output", err)
	}
	return &output{name: line.Name, line: held}, nil
}

func (o *output) Set(on bool) error {
	if err := o.line.SetValue(value(on)); err != nil {
		return explainUse("setting", o.name, err)
	}
	return nil
}

func (o *output) Watch(ctx context.Context) error {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			// Any other error is let pass, since not every output can be read back.
			if _, err := o.line.Value(); isGone(err) {
				return explainUse("checking", o.name, err)
			}
		}
	}
}

func (o *output) Close() error {
	if err := o.line.Close(); err != nil {
		return fmt.Errorf("closing line %s: %w", o.name, err)
	}
	return nil
}

func value(on bool) int {
	if on {
		return 1
	}
	return 0
}
