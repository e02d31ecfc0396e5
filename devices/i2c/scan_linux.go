package i2c

import (
	"context"
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// smbusRequest is the kernel's i2c_smbus_ioctl_data.
type smbusRequest struct {
	read, command uint8
	protocol      uint32
	data          *[34]byte
}

// maxStuck is how many probes in a row may time out. Each can take a second.
const maxStuck = 3

func (d *device) scan(ctx context.Context) (Survey, error) {
	if d.abilities&(canQuickWrite|canReadByte) == 0 {
		return Survey{}, fmt.Errorf("the adapter of I2C bus %d has no way to probe an address", d.bus)
	}
	survey := Survey{Found: []Address{}, Owned: []Address{}}
	stuckFor := 0
	for address := firstAddress; address <= lastAddress; address++ {
		if err := ctx.Err(); err != nil {
			return Survey{}, err
		}
		switch err := d.selectAddress(address); {
		case errors.Is(err, unix.EBUSY):
			survey.Owned = append(survey.Owned, address)
			continue
		case err != nil:
			return Survey{}, fmt.Errorf("%s: %w", Target{d.bus, address}, err)
		}
		err := d.probe()
		if err == nil {
			survey.Found = append(survey.Found, address)
		}
		if stuckFor++; !stuck(err) {
			stuckFor = 0
		} else if stuckFor == maxStuck {
			return Survey{}, fmt.Errorf("I2C bus %d: %w", d.bus, d.explain(err))
		}
	}
	return survey, nil
}

// probe chooses as i2cdetect does. An empty write corrupts some EEPROMs, or
// write-protects them for good, so their addresses are read. A read hangs some
// write-only chips, so the rest get the empty write if the adapter has one.
func (d *device) probe() error {
	eeprom := d.address >= 0x30 && d.address <= 0x37 || d.address >= 0x50 && d.address <= 0x5f
	var request smbusRequest
	if eeprom || d.abilities&canQuickWrite == 0 {
		request = smbusRequest{read: 1, protocol: 1, data: new([34]byte)}
	}
	_, err := d.ioctl(ioctlSMBus, unsafe.Pointer(&request))
	return err
}
