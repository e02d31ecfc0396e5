package i2c

import (
	"context"
	"fmt"
)

// Target is the place of a chip. As a [Conn] it does not wait for a [Hold] to end.
type Target struct {
	Bus     int
	Address Address
}

// String is also the name under which a node claims the chip.
func (t Target) String() string { return fmt.Sprintf("I2C address %s on bus %d", t.Address, t.Bus) }

// Check says why the chip could not be used if it were there. It sends nothing.
func (t Target) Check() error { return t.use(func(*device) error { return nil }) }

// Transfer implements [Conn].
func (t Target) Transfer(write, read []byte) error {
	return t.use(func(dev *device) error { return dev.Transfer(write, read) })
}

// Hold runs an exchange of several transfers, while no other Hold in any process has that chip.
func Hold[T any](ctx context.Context, t Target, exchange func(Conn) (T, error)) (result T, err error) {
	err = t.use(func(dev *device) (err error) {
		if err = dev.lock(ctx); err == nil {
			result, err = exchange(dev)
		}
		return err
	})
	return result, err
}

func (t Target) use(work func(*device) error) error {
	dev, err := openDevice(t.Bus)
	if err != nil {
		return Unsent(err)
	}
	defer dev.close()
	if err = dev.aim(t.Address); err != nil {
		err = Unsent(err)
	} else {
		err = work(dev)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	return nil
}
