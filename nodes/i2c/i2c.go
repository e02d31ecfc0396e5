// Package i2c is the node kind that scans an I2C bus and makes raw transfers on it.
package i2c

import (
	"cmp"
	"context"
	"errors"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/i2c"
	"agentkit/devices/sim"
	"agentkit/internal/bytelist"
	"agentkit/nodes/internal/rawbus"
)

type config struct {
	Bus     int            `json:"bus" default:"1" min:"0" doc:"The I2C bus, as in /dev/i2c-1"`
	Address i2c.Address    `json:"address" doc:"The only chip that transfers reach, such as 0x20. Without it they reach any, and are critical"`
	Safe    bytelist.Bytes `json:"safe" doc:"Bytes that make that chip safe, written at start, stop, halt and after a failure"`
}

type transfer struct {
	Address i2c.Address    `json:"address" doc:"The chip, such as 0x76, unless the config names it"`
	Write   bytelist.Bytes `json:"write" doc:"Bytes to write first, such as 0xf4,0x27"`
	Read    int            `json:"read" min:"0" max:"4096" doc:"How many bytes to read then, after a repeated start"`
}

// Kind declares the node.
var Kind = node.Define("i2c", "Scans an I2C bus, and writes and reads any chip on it.", func(d *node.Decl, c config) node.Opener {
	// The chips of a whole bus can include an EEPROM, or the board's power supply.
	risk := node.Critical
	if c.Address != 0 {
		risk = node.Act
		d.Claim(i2c.Target{Bus: c.Bus, Address: c.Address}.String())
	} else if c.Safe != nil {
		d.Reject("safe", errors.New("set address to the chip that these bytes are for"))
	}
	transfers := rawbus.Declare[transfer](d, risk, c.Safe, "Writes bytes to a chip, then reads from it.")
	// A probe is a write, which a few chips take as a command.
	scan := node.Action[node.None, i2c.Survey](d, "scan", node.Act, "Probes every address, as i2cdetect does.").Repeatable()

	return func(ctx context.Context) (io.Closer, error) {
		bus, err := open(ctx, c)
		if err != nil {
			return nil, err
		}
		scan.Serve(func(ctx context.Context, _ node.None) (i2c.Survey, error) { return bus.Scan(ctx) })
		transfers.Serve(transfer{Write: c.Safe}, func(t transfer) ([]byte, error) {
			address := cmp.Or(t.Address, c.Address)
			switch {
			case address == 0:
				return nil, node.Errorf(node.Invalid, "give the chip's address, such as 0x76")
			case c.Address != 0 && address != c.Address:
				return nil, node.Errorf(node.Invalid, "this node reaches only %s, the address in its config", c.Address)
			case len(t.Write)+t.Read == 0:
				return nil, node.Errorf(node.Invalid, "give write, read or both")
			}
			data := make([]byte, t.Read)
			err := bus.Chip(address).Transfer(t.Write, data)
			if errors.Is(err, i2c.ErrUnsent) {
				err = node.Errorf(node.Transient, "%w", err)
			}
			return data, err
		})
		return nil, nil
	}
})

func open(ctx context.Context, c config) (i2c.Adapter, error) {
	if dir := node.SimDir(ctx); dir != "" {
		return sim.Board(dir).I2C(c.Bus, c.Address)
	}
	if c.Address != 0 {
		if err := (i2c.Target{Bus: c.Bus, Address: c.Address}).Check(); err != nil {
			return nil, err
		}
	}
	return i2c.Open(c.Bus)
}
