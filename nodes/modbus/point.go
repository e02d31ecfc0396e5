package modbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"agentkit/dataflow/node"
	"agentkit/devices/modbus"
)

// point is a value in a device, with its ports.
type point struct {
	modbus.Point
	device modbus.Device
	send   func(context.Context, float64) error
	// drive and lost are nil unless the point is an actuator.
	drive func()
	lost  func(error)
	// complaint is the last error that a poll logged.
	complaint string

	mu sync.Mutex
	// written is the latest write, while the device is believed to hold it.
	written *written
}

type written struct {
	value float64
	// confirmed means that the value has been read back.
	confirmed bool
	// missed means that the last read since had no answer.
	missed bool
}

func (p *point) declare(d *node.Decl, c pointConfig) error {
	if p.IsBit() {
		return declareAs(d, p, c, "on or off", func(v float64) bool { return v != 0 }, func(on bool) float64 {
			if on {
				return 1
			}
			return 0
		})
	}
	same := func(v float64) float64 { return v }
	return declareAs(d, p, c, "a number", same, same)
}

func declareAs[T bool | float64](d *node.Decl, p *point, c pointConfig, want string, typed func(float64) T, number func(T) float64) error {
	out := node.Output[T](d, p.Name, fmt.Sprintf("The value of %s %d of unit %d, at each poll that it answers.", p.Table, p.Address, p.Unit))
	p.send = func(ctx context.Context, v float64) error { return out.Send(ctx, typed(v)) }
	switch {
	case c.Safe == nil && (c.OnFault != nil || c.MaxOn != 0):
		return errors.New("on_fault and max_on are for a point that is written; give it a safe value")
	case c.Safe == nil:
		return nil
	case !p.Writable():
		return fmt.Errorf("the table %s cannot be written, so it has no safe value; only coil and holding can", p.Table)
	}
	safe, safeFits := c.Safe.value.(T)
	onFault, onFaultFits := cmp.Or(c.OnFault, c.Safe).value.(T)
	if !safeFits || !onFaultFits {
		return fmt.Errorf("in the table %s, safe and on_fault are %s", p.Table, want)
	}
	driver := node.NamedActuator(d, p.Name, node.Safety[T]{Safe: safe, OnFault: &onFault, MaxOn: c.MaxOn})
	driver.Limit(func(v T) error { _, err := p.Nearest(number(v)); return err })
	p.lost = driver.Lost
	p.drive = func() { driver.Drive(func(v T) error { return p.write(number(v)) }) }
	return nil
}

// open is called from the Opener.
func (p *point) open(device modbus.Device) {
	if p.device = device; p.drive != nil {
		p.drive()
	}
}

func (p *point) write(value float64) error {
	p.believe(nil)
	if err := p.device.Write(p.Point, value); err != nil {
		return classify(err)
	}
	value, _ = p.Nearest(value) // it was just written
	p.believe(&written{value: value})
	return nil
}

func (p *point) believe(w *written) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written = w
}

func (p *point) read(ctx context.Context) (float64, error) {
	p.mu.Lock()
	before := p.written
	p.mu.Unlock()
	value, err := p.device.Read(ctx, p.Point)
	if before != nil && ctx.Err() == nil {
		if doubt := p.compare(before, value, err); doubt != nil {
			p.lost(doubt)
		}
	}
	if err != nil {
		return 0, classify(fmt.Errorf("%s: %w", p.Name, err))
	}
	return value, nil
}

// compare says, once, why a read shows that the device may no longer hold w. A register
// that never reads as it was written, because it clears or rounds itself, is left alone.
func (p *point) compare(w *written, value float64, err error) (doubt error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.written != w || errors.Is(err, modbus.ErrGaveWay) || modbus.Refused(err) && !w.confirmed:
	case err != nil && w.missed:
		doubt = err
	case err != nil:
		w.missed = true
	case value != w.value && w.confirmed:
		doubt = fmt.Errorf("it holds %v where %v was written: it was reset, or something else writes there", value, w.value)
	default:
		w.missed, w.confirmed = false, value == w.value
	}
	if doubt != nil {
		p.written = nil
	}
	return doubt
}

func classify(err error) error {
	if modbus.Refused(err) {
		return node.Errorf(node.Business, "%w", err)
	}
	return node.Errorf(node.Transient, "%w", err)
}
