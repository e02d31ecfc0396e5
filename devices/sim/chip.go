package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentkit/devices/i2c"
	"agentkit/devices/spi"
	"agentkit/internal/bytelist"
)

// maxWritten is the size at which a chip's record of writes starts again.
const maxWritten = 1 << 20

// chip is the path of a file that plays a chip on a bus. The chip is there while the file
// is. It answers every read with the file's bytes and then zeros, and each write
// becomes a line of the file beside it whose name ends in .written.
type chip string

// plug makes the file if it is absent.
func (c chip) plug() error {
	file, err := os.OpenFile(string(c), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("simulated board: %w", err)
	}
	return file.Close()
}

func (c chip) Transfer(write, read []byte) error {
	text, err := readSmallFile(string(c))
	if errors.Is(err, fs.ErrNotExist) {
		return i2c.Unsent(fmt.Errorf("no simulated chip answers: create %s", c))
	} else if err != nil {
		return err
	}
	answer, err := bytelist.Parse(decode(text))
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	clear(read[copy(read, answer):])
	if len(write) == 0 {
		return nil
	}
	path, flags := string(c)+".written", os.O_CREATE|os.O_WRONLY|os.O_APPEND
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	} else if err == nil && info.Size() > maxWritten {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, bytelist.Bytes(write))
	return errors.Join(err, file.Close())
}

// SPI returns the chip spi/BUS.SELECT, and plugs it in.
func (b Board) SPI(device spi.Device) (spi.Conn, error) {
	path, err := b.file("spi", device.Name)
	if err != nil {
		return nil, err
	}
	return chip(path), chip(path).plug()
}

// i2cBus is what the paths of a bus's chips start with.
type i2cBus string

// I2C returns a bus whose chips are i2c/BUS-ADDRESS, such as i2c/1-0x76. It plugs one
// in at address, unless that is 0.
func (b Board) I2C(bus int, address i2c.Address) (i2c.Adapter, error) {
	stem, err := b.file("i2c", fmt.Sprintf("%d-", bus))
	if err == nil && address != 0 {
		err = chip(stem + address.String()).plug()
	}
	return i2cBus(stem), err
}

func (b i2cBus) Chip(address i2c.Address) i2c.Conn { return chip(string(b) + address.String()) }

func (b i2cBus) Scan(context.Context) (i2c.Survey, error) {
	dir, prefix := filepath.Split(string(b))
	entries, err := os.ReadDir(dir)
	survey := i2c.Survey{Found: []i2c.Address{}, Owned: []i2c.Address{}}
	for _, entry := range entries {
		address, bad := i2c.ParseAddress(strings.TrimPrefix(entry.Name(), prefix))
		if bad == nil && entry.Name() == prefix+address.String() {
			survey.Found = append(survey.Found, address)
		}
	}
	return survey, err
}
