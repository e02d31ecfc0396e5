// Package spitest replays the bytes of an SPI bus to a chip's driver.
package spitest

import (
	"testing"

	"agentkit/devices/i2c/i2ctest"
	"agentkit/devices/spi"
)

// Replay returns a chip that expects exactly these transfers, written as for
// [i2ctest.Replay]. Each has an answer as long as what was written.
func Replay(t testing.TB, transfers ...string) spi.Conn {
	return duplex{i2ctest.Replay(t, transfers...), t}
}

type duplex struct {
	spi.Conn
	t testing.TB
}

func (d duplex) Transfer(write, read []byte) error {
	d.t.Helper()
	if len(write) != len(read) {
		d.t.Fatalf("%d bytes were written and %d read; SPI moves as many each way", len(write), len(read))
	}
	return d.Conn.Transfer(write, read)
}
