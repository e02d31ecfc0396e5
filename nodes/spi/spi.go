// Package spi is the node kind that makes raw transfers with a chip on an SPI bus.
package spi

import (
	"context"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/sim"
	"agentkit/devices/spi"
	"agentkit/internal/bytelist"
	"agentkit/nodes/internal/rawbus"
)

type config struct {
	Device string         `json:"device" default:"0.0" doc:"The bus and chip select, as in /dev/spidev0.0"`
	Mode   uint8          `json:"mode" default:"0" max:"3" doc:"The clock's polarity and phase, from the chip's data sheet"`
	Speed  uint32         `json:"speed" default:"1000000" min:"1000" max:"125000000" doc:"The clock, in hertz"`
	Safe   bytelist.Bytes `json:"safe" doc:"Bytes that make the chip safe, sent at start, stop, halt and after a failure"`
}

type transfer struct {
	Write  bytelist.Bytes `json:"write" doc:"Bytes to send, such as 0x01,0x80,0x00"`
	Length int            `json:"length" min:"0" max:"4096" doc:"Zeros follow until this many bytes have been sent"`
}

// Kind declares the node.
var Kind = node.Define("spi", "Exchanges bytes with a chip on an SPI bus.", func(d *node.Decl, c config) node.Opener {
	transfers := rawbus.Declare[transfer](d, node.Act, c.Safe, "Sends bytes, and receives one for each.")
	name, err := spi.Canonical(c.Device)
	if err != nil {
		d.Reject("device", err)
	} else {
		d.Claim("SPI device " + name)
	}

	return func(ctx context.Context) (io.Closer, error) {
		open := spi.Open
		if dir := node.SimDir(ctx); dir != "" {
			open = sim.Board(dir).SPI
		}
		chip, err := open(spi.Device{Name: name, Mode: c.Mode, Hertz: c.Speed})
		if err != nil {
			return nil, err
		}
		transfers.Serve(transfer{Write: c.Safe}, func(t transfer) ([]byte, error) {
			if len(t.Write)+t.Length == 0 {
				return nil, node.Errorf(node.Invalid, "give write, length or both")
			}
			return spi.Exchange(chip, t.Write, t.Length)
		})
		return nil, nil
	}
})
