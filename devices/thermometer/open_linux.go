package thermometer

import (
	"context"
	"fmt"
)

// A reader takes one reading and may block in the kernel while it does. It is
// never called concurrently.
type reader func() (celsius float64, err error)

// open is [Open] with sysfs mounted at sys.
func open(sys, driver, device string) (Probe, error) {
	var read reader
	var err error
	switch driver {
	case "ds18b20":
		read, err = openDS18B20(sys, device)
	case "hwmon":
		read, err = openHwmon(sys, device)
	case "thermal":
		read, err = openThermal(sys, device)
	default:
		err = fmt.Errorf("unknown thermometer driver %q: use ds18b20, hwmon or thermal", driver)
	}
	if err != nil {
		return nil, err
	}
	return newProbe(read), nil
}

// probe puts a reader under a context. A sysfs read cannot be cancelled, so an
// abandoned one runs on and keeps its turn: a hung bus costs one thread, not
// one for every tick.
type probe struct {
	read reader
	turn chan struct{}
}

func newProbe(read reader) *probe {
	return &probe{read: read, turn: make(chan struct{}, 1)}
}

func (p *probe) Read(ctx context.Context) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return 0, fmt.Errorf("waiting for an earlier reading to end: %w", ctx.Err())
	}
	var celsius float64
	done := make(chan error, 1)
	go func() {
		defer func() { <-p.turn }()
		var err error
		celsius, err = p.read()
		done <- err
	}()
	select {
	case err := <-done:
		return celsius, err
	case <-ctx.Done():
		return 0, fmt.Errorf("waiting for the thermometer: %w", ctx.Err())
	}
}
