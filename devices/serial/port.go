package serial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"go.bug.st/serial"
)

// Settings is how bytes go over the wire. A node's config embeds it.
type Settings struct {
	Baud     int    `json:"baud" default:"9600" min:"50" max:"12000000" doc:"The serial port's speed, in bits a second"`
	Parity   string `json:"parity" default:"none" enum:"none,even,odd" doc:"The serial port's parity bit"`
	DataBits int    `json:"data_bits" default:"8" min:"5" max:"8" doc:"The serial port's bits to a character"`
	StopBits int    `json:"stop_bits" default:"1" min:"1" max:"2" doc:"The serial port's stop bits"`
}

// WireTime is how long so many bytes take to send.
func (s Settings) WireTime(bytes int) time.Duration {
	bits := 1 + s.DataBits + s.StopBits
	if s.Parity != "none" {
		bits++
	}
	return time.Duration(bytes*bits) * time.Second / time.Duration(max(s.Baud, 1))
}

// mode leaves InitialStatusBits unset, since a pty refuses them.
func (s Settings) mode() *serial.Mode {
	mode := &serial.Mode{BaudRate: s.Baud, DataBits: s.DataBits}
	switch s.Parity {
	case "even":
		mode.Parity = serial.EvenParity
	case "odd":
		mode.Parity = serial.OddParity
	}
	if s.StopBits == 2 {
		mode.StopBits = serial.TwoStopBits
	}
	return mode
}

// Port is an open port. Read waits for at least one byte, and fails once the
// port is unplugged or closed. Close ends a Read or Send in progress.
type Port interface {
	io.ReadCloser
	// Send returns when the system has passed all of data on. When ctx ends first,
	// it discards what is left, so that no command goes out late.
	Send(ctx context.Context, data []byte) error
}

var errBusy = errors.New("another program has it open; stop that program, which may be a serial monitor, a getty or ModemManager")

// Open takes a port for this process alone. Its error names the fix.
func Open(name string, settings Settings) (Port, error) {
	port, err := open(name, settings)
	if err != nil {
		return nil, fmt.Errorf("cannot open serial port %s: %w", name, explain(err))
	}
	return port, nil
}

func explain(err error) error {
	is := func(code serial.PortErrorCode) bool {
		known, ok := errors.AsType[*serial.PortError](err)
		return ok && known.Code() == code
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || is(serial.PortNotFound):
		if ports, _ := Ports(); len(ports) > 0 {
			return fmt.Errorf("it does not exist; plug the device in, or set port to one of: %s", strings.Join(ports, ", "))
		}
		return errors.New("it does not exist; plug the device in")
	case errors.Is(err, fs.ErrPermission) || is(serial.PermissionDenied):
		return errors.New("permission denied; run `sudo usermod -aG dialout $USER`, and log in again")
	case is(serial.PortBusy):
		return errBusy
	case is(serial.InvalidSerialPort):
		return fmt.Errorf("it is not a serial port, or cannot take this baud rate and framing (%w)", err)
	}
	return err
}

// Claim is the name under which a node claims a port.
func Claim(name string) string { return "serial port " + name }
