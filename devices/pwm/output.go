package pwm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// How long udev may take over a channel's permissions, at the start and within a Set.
const (
	openPatience   = 2 * time.Second
	reopenPatience = 300 * time.Millisecond
)

// output follows a channel through the comings and goings of its chip.
type output struct {
	Signal
	dir  string
	name Name

	mu      sync.Mutex
	channel *channel // nil while it is gone
	closed  bool
}

func open(ctx context.Context, dir string, signal Signal) (Output, error) {
	name, err := ParseName(signal.Name)
	if err != nil {
		return nil, err
	}
	o := &output{Signal: signal, dir: dir, name: name}
	if err := o.attach(ctx, openPatience); err != nil {
		return nil, fmt.Errorf("PWM %s: %w", name, err)
	}
	return o, nil
}

func (o *output) attach(ctx context.Context, patience time.Duration) error {
	chip, number, err := find(o.dir, o.name)
	if err != nil {
		return err
	}
	if o.name.chip == chip.folder {
		o.name.chip = chip.Name // the number may go to another chip while this one is away
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	o.channel, err = export(ctx, filepath.Join(o.dir, chip.folder), number)
	return err
}

// flip turns a pulse's width into the kernel's duty, and back. The channel's polarity is
// allowed for and never written: many chips have only one, or must stop to change it.
func (o *output) flip(d time.Duration, now settings) time.Duration {
	if o.ActiveLow != now.inversed {
		return o.Period - d
	}
	return d
}

// Set leaves the channel enabled at a width of 0, since a disabled one may rest at either level.
func (o *output) Set(choose func(now time.Duration) time.Duration) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return fmt.Errorf("PWM %s: %w", o.name, fs.ErrClosed)
	}
	if o.channel == nil {
		if err := o.attach(context.Background(), reopenPatience); err != nil {
			return o.gone(err)
		}
	}
	now, err := o.channel.read()
	if err != nil {
		return o.lose(err)
	}
	var width time.Duration
	if now.enabled && now.period == o.Period {
		width = o.flip(now.duty, now)
	}
	width = choose(width)
	err = o.channel.change(now, o.Period, o.flip(width, now))
	if errors.Is(err, syscall.EBUSY) { // a stuck I2C bus gives that too
		err = fmt.Errorf("%w; if it is a PCA9685, give all its channels one frequency", err)
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ERANGE) {
		return fmt.Errorf("PWM %s: the chip cannot make pulses of %s every %s: choose another frequency (%w)", o.name, width, o.Period, err)
	}
	return o.lose(err)
}

func (o *output) Check() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.channel == nil {
		return nil
	}
	_, err := o.channel.read()
	return o.lose(err)
}

// lose lets go of a channel that has failed. That covers a chip on a bus that does not answer.
func (o *output) lose(err error) error {
	if err == nil {
		return nil
	}
	o.channel.close()
	o.channel = nil
	return o.gone(err)
}

func (o *output) gone(cause error) error {
	return fmt.Errorf("PWM %s: %w: %w", o.name, ErrGone, cause)
}

func (o *output) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.channel != nil {
		o.channel.close()
	}
	o.channel, o.closed = nil, true
	return nil
}
