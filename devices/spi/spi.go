// Package spi exchanges bytes with a chip through Linux's spidev.
//
// A device is opened for each transfer, so one that goes away works again when it is back.
// Words are eight bits, highest first, on four wires. On other systems the package
// builds, and says that it needs Linux.
package spi

import (
	"fmt"
	"strconv"
	"strings"

	"agentkit/devices/internal/sysfs"
)

// Conn is the way to one chip.
type Conn interface {
	// Transfer sends write while it fills read, which is as long, with the chip selected throughout.
	Transfer(write, read []byte) error
}

// Device is a chip select and how to clock it.
type Device struct {
	// Name is BUS.SELECT, as [Canonical] gives it.
	Name string
	// Mode is 0 to 3: the clock's polarity in its high bit, and its phase in the low one.
	Mode  uint8
	Hertz uint32
}

// Canonical returns BUS.SELECT for that, spidevBUS.SELECT or /dev/spidevBUS.SELECT.
func Canonical(name string) (string, error) {
	first, second, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "/dev/"), "spidev"), ".")
	bus, badBus := strconv.ParseUint(first, 10, 16)
	chip, badChip := strconv.ParseUint(second, 10, 8)
	if badBus != nil || badChip != nil {
		return "", fmt.Errorf("%.40q is not an SPI device: write its bus and chip select, such as 0.1 for /dev/spidev0.1", name)
	}
	return fmt.Sprintf("%d.%d", bus, chip), nil
}

// Devices lists this machine's devices as BUS.SELECT, and opens none.
func Devices() ([]string, error) {
	var names []string
	for _, entry := range sysfs.Entries("/sys/class/spidev", "spidev*") {
		name, err := Canonical(entry)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

// Open checks that the device is there, may be used and takes the mode. It sends nothing.
func Open(d Device) (Conn, error) { return open(d) }

// Exchange sends write, and then zeros until length bytes have gone. It returns a byte for each one sent.
func Exchange(conn Conn, write []byte, length int) ([]byte, error) {
	padded := make([]byte, max(len(write), length))
	copy(padded, write)
	read := make([]byte, len(padded))
	if err := conn.Transfer(padded, read); err != nil {
		return nil, err
	}
	return read, nil
}
