//go:build !linux

package i2c

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// device is never opened here.
type device struct{ Conn }

func openDevice(int) (*device, error) {
	return nil, fmt.Errorf("I2C needs Linux, and this is %s: use --sim for a simulated board", runtime.GOOS)
}

func (*device) close()                               {}
func (*device) aim(Address) error                    { return errors.ErrUnsupported }
func (*device) lock(context.Context) error           { return errors.ErrUnsupported }
func (*device) scan(context.Context) (Survey, error) { return Survey{}, errors.ErrUnsupported }
