// Package i2c reaches chips on an I2C bus through Linux's i2c-dev.
//
// A bus is opened for each use and never kept open. So an adapter can be unplugged,
// which the kernel delays for as long as its device is open, and used again when it is back.
//
// Ten-bit addresses are not supported, and an adapter that speaks only SMBus can
// be scanned and no more. On other systems the package builds, and says that it needs Linux.
package i2c

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"agentkit/devices/internal/sysfs"
)

// Conn is the way to one chip.
type Conn interface {
	// Transfer writes, and then fills read after a repeated start. Either may be empty.
	Transfer(write, read []byte) error
}

// Adapter is the way to every chip on one bus.
type Adapter interface {
	// Chip returns the way to an address, whether or not a chip is there.
	Chip(Address) Conn
	// Scan probes every address that no kernel driver owns.
	Scan(ctx context.Context) (Survey, error)
}

// Survey is what a scan found.
type Survey struct {
	Found []Address `json:"found" doc:"The addresses that answered"`
	Owned []Address `json:"owned" doc:"Those that a kernel driver owns, which were not probed"`
}

// ErrUnsent is in the error of a transfer that is known to have reached no chip.
var ErrUnsent = errors.New("nothing was sent")

type unsent struct{ error }

func (u unsent) Unwrap() []error { return []error{u.error, ErrUnsent} }

// Unsent marks err with [ErrUnsent], and keeps its text.
func Unsent(err error) error { return unsent{err} }

// Bus is a bus that the kernel offers as /dev/i2c-NUMBER.
type Bus struct {
	Number int
	// Name is the adapter's, such as "bcm2835 (i2c@7e804000)".
	Name string
}

// Buses lists this machine's buses, and probes none.
func Buses() ([]Bus, error) {
	const class = "/sys/class/i2c-dev"
	var buses []Bus
	for _, entry := range sysfs.Entries(class, "i2c-*") {
		number, err := strconv.Atoi(strings.TrimPrefix(entry, "i2c-"))
		if err != nil {
			return nil, fmt.Errorf("%s holds %q, which is not a bus", class, entry)
		}
		buses = append(buses, Bus{number, sysfs.Optional(filepath.Join(class, entry, "name"))})
	}
	return buses, nil
}

// Open checks that a bus is there and that this account may use it.
func Open(bus int) (Adapter, error) {
	dev, err := openDevice(bus)
	if err != nil {
		return nil, err
	}
	dev.close()
	return adapter(bus), nil
}

type adapter int

func (a adapter) Chip(address Address) Conn { return Target{int(a), address} }

func (a adapter) Scan(ctx context.Context) (Survey, error) {
	dev, err := openDevice(int(a))
	if err != nil {
		return Survey{}, err
	}
	defer dev.close()
	return dev.scan(ctx)
}
