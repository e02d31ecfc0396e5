package i2c

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/i2c-dev.h and linux/i2c.h.
const (
	ioctlAddress   = 0x0703
	ioctlAbilities = 0x0705
	ioctlTransfer  = 0x0707
	ioctlSMBus     = 0x0720

	canTransfer   = 0x00000001
	canQuickWrite = 0x00010000
	canReadByte   = 0x00020000

	flagRead = 1
	// maxMessage is the most bytes that i2c-dev takes in each direction.
	maxMessage = 8192
)

type message struct {
	address, flags, length uint16
	data                   *byte
}

// device is an open bus. Its errors do not name the chip.
type device struct {
	file      *os.File
	bus       int
	abilities uint // a C unsigned long
	address   Address
}

func openDevice(bus int) (*device, error) {
	path := "/dev/i2c-" + strconv.Itoa(bus)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENODEV):
		return nil, fmt.Errorf("there is no I2C bus %d%s: on a Raspberry Pi, run `sudo raspi-config nonint do_i2c 0`; "+
			"elsewhere, plug in its adapter and run `sudo modprobe i2c-dev`; or use --sim for a simulated board", bus, otherBuses())
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this account may not use %s: run `sudo usermod -aG i2c $USER`, and log in again", path)
	case err != nil:
		return nil, err
	}
	d := &device{file: file, bus: bus}
	if _, err := d.ioctl(ioctlAbilities, unsafe.Pointer(&d.abilities)); err != nil {
		d.close()
		return nil, fmt.Errorf("%s is not an I2C bus: %w", path, err)
	}
	return d, nil
}

func otherBuses() string {
	buses, _ := Buses()
	if len(buses) == 0 {
		return ""
	}
	numbers := make([]string, len(buses))
	for i, bus := range buses {
		numbers[i] = strconv.Itoa(bus.Number)
	}
	return " (bus can be " + strings.Join(numbers, ", ") + ")"
}

func (d *device) close() { d.file.Close() }

func (d *device) ioctl(request uintptr, argument unsafe.Pointer) (int, error) {
	n, _, errno := unix.Syscall(unix.SYS_IOCTL, d.file.Fd(), request, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// selectAddress fails with EBUSY if a kernel driver owns the address. A transfer
// alone would go behind that driver's back.
func (d *device) selectAddress(address Address) error {
	d.address = address
	return unix.IoctlSetInt(int(d.file.Fd()), ioctlAddress, int(address))
}

// aim prepares for transfers with one chip.
func (d *device) aim(address Address) error {
	if d.abilities&canTransfer == 0 {
		return errors.New("this bus speaks only SMBus, not plain I2C: use another bus, or the chip's kernel driver")
	}
	err := d.selectAddress(address)
	if !errors.Is(err, unix.EBUSY) {
		return err
	}
	owner := "a kernel driver"
	if driver, err := os.Readlink(fmt.Sprintf("/sys/bus/i2c/devices/%d-%04x/driver", d.bus, uint8(address))); err == nil {
		owner = "the kernel driver " + filepath.Base(driver)
	}
	return fmt.Errorf("%s owns it: read it through that driver, with the kind iio or the temperature driver hwmon, or remove its overlay", owner)
}

func (d *device) Transfer(write, read []byte) error {
	if max(len(write), len(read)) > maxMessage || len(write)+len(read) == 0 {
		return Unsent(fmt.Errorf("a transfer writes or reads 1 to %d bytes", maxMessage))
	}
	var messages []message
	if len(write) > 0 {
		messages = append(messages, message{uint16(d.address), 0, uint16(len(write)), &write[0]})
	}
	if len(read) > 0 {
		messages = append(messages, message{uint16(d.address), flagRead, uint16(len(read)), &read[0]})
	}
	done, err := d.ioctl(ioctlTransfer, unsafe.Pointer(&struct {
		messages *message
		count    uint32
	}{&messages[0], uint32(len(messages))}))
	if err == nil && done != len(messages) {
		err = unix.EIO
	}
	return d.explain(err)
}

// explain names the cause of a transfer's errno. Adapters agree only loosely on them:
// ENXIO is an address that nobody acknowledged, but a Pi's gives EREMOTEIO for
// that and for a refused byte alike.
func (d *device) explain(err error) error {
	silent := fmt.Sprintf("no chip answers: check its power, SDA and SCL, and look for its address with `i2cdetect -y %d`", d.bus)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENXIO):
		return Unsent(errors.New(silent))
	case errors.Is(err, unix.EREMOTEIO):
		return errors.New(silent)
	case errors.Is(err, unix.EOPNOTSUPP):
		return Unsent(errors.New("the adapter cannot make this transfer: make it shorter, or write and read apart"))
	case stuck(err):
		return fmt.Errorf("the bus is stuck (%w): look for a short or a missing pull-up on SDA and SCL, or a hung chip", err)
	}
	return fmt.Errorf("bus error (%w): check the wires and the pull-ups, and keep the wires short", err)
}

func stuck(err error) bool { return errors.Is(err, unix.ETIMEDOUT) || errors.Is(err, unix.EBUSY) }
