// Package modbus is a Modbus client for RTU on a serial port and for TCP. It
// reads coils, discrete inputs and registers, and writes coils and holding registers.
//
// It speaks the protocol itself, because making a device safe must be able to
// interrupt a read or a dial, and because an RTU reply has no id: one that comes
// late must be kept from the next request. There is no Modbus ASCII, no broadcast
// and no server.
package modbus

import "context"

// Device is what can be reached through one port or host. It is safe for concurrent use.
type Device interface {
	// Read returns a point's value. A bit is 0 or 1.
	Read(ctx context.Context, point Point) (float64, error)
	// Write waits for the writes before it, and then at most half a second. Repeat one
	// that got no reply until it gets one: silent units are tried in turn.
	Write(point Point, value float64) error
	Close() error
}
