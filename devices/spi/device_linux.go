package spi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/spi/spidev.h.
const (
	ioctlGetMode  = 0x80046b05
	ioctlSetMode  = 0x40046b05
	ioctlTransfer = 0x40206b00

	clockBits = 0b11
)

// request is the kernel's spi_ioc_transfer.
type request struct {
	write, read   uint64
	length, hertz uint32
	_             uint16
	bitsPerWord   uint8
	_             [5]uint8
}

type spidev Device

func open(d Device) (Conn, error) {
	file, err := spidev(d).open()
	if err != nil {
		return nil, err
	}
	return spidev(d), file.Close()
}

func (d spidev) open() (*os.File, error) {
	path := "/dev/spidev" + d.Name
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENXIO):
		return nil, d.absent()
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this account may not use %s: run `sudo usermod -aG spi $USER`, and log in again", path)
	case err != nil:
		return nil, err
	}
	// The other bits, such as an active-high chip select, are the device tree's to set.
	var mode uint32
	if err = ioctl(file, ioctlGetMode, unsafe.Pointer(&mode)); err == nil && mode&clockBits != uint32(d.Mode) {
		mode = mode&^clockBits | uint32(d.Mode)
		err = ioctl(file, ioctlSetMode, unsafe.Pointer(&mode))
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("SPI device %s does not take mode %d: %w", d.Name, d.Mode, err)
	}
	return file, nil
}

func (d spidev) absent() error {
	if driver, err := os.Readlink("/sys/bus/spi/devices/spi" + d.Name + "/driver"); err == nil && filepath.Base(driver) != "spidev" {
		return fmt.Errorf("the kernel driver %s owns SPI device %s: read it through that driver, or remove its overlay", filepath.Base(driver), d.Name)
	}
	others := ""
	if names, _ := Devices(); len(names) > 0 {
		others = " (device can be " + strings.Join(names, ", ") + ")"
	}
	return fmt.Errorf("there is no SPI device %s%s: on a Raspberry Pi, run `sudo raspi-config nonint do_spi 0`; "+
		"elsewhere, enable the bus and run `sudo modprobe spidev`; or use --sim for a simulated board", d.Name, others)
}

func (d spidev) Transfer(write, read []byte) error {
	if len(write) == 0 || len(read) != len(write) {
		return fmt.Errorf("SPI device %s: a transfer reads as many bytes as it writes, and at least one", d.Name)
	}
	file, err := d.open()
	if err != nil {
		return err
	}
	defer file.Close()
	// The request holds the addresses as plain numbers, which the runtime does not follow.
	var pinned runtime.Pinner
	defer pinned.Unpin()
	pinned.Pin(&write[0])
	pinned.Pin(&read[0])
	err = ioctl(file, ioctlTransfer, unsafe.Pointer(&request{
		write: uint64(uintptr(unsafe.Pointer(&write[0]))), read: uint64(uintptr(unsafe.Pointer(&read[0]))),
		length: uint32(len(write)), hertz: d.Hertz, bitsPerWord: 8,
	}))
	switch {
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.EMSGSIZE):
		return fmt.Errorf("SPI device %s: its controller cannot send %d bytes at %d Hz (%w): change speed, or send fewer", d.Name, len(write), d.Hertz, err)
	case err != nil:
		return fmt.Errorf("SPI device %s: its controller failed the transfer (%w): `dmesg` may say why", d.Name, err)
	}
	return nil
}

func ioctl(file *os.File, code uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), code, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
