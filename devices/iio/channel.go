package iio

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agentkit/devices/internal/sysfs"
)

const (
	rawSuffix = "_raw"
	letters   = "abcdefghijklmnopqrstuvwxyz"
	maxName   = 64
)

// Channel is the part of a file's name between in_ and _input or _raw, such as temp,
// voltage0-voltage1 or accel_x. With _raw left on, it is the converter's bare count.
type Channel string

// Check says whether c could be the name of a channel.
func (c Channel) Check() error {
	name := string(c)
	if c.Type() == "" || len(name) > maxName || strings.Trim(name, letters+"0123456789_-") != "" {
		return fmt.Errorf("%.64q is not a channel: write a name such as temp, humidityrelative, voltage0 or accel_x", name)
	}
	if bare := strings.TrimSuffix(strings.TrimPrefix(name, "in_"), "_input"); bare != name {
		return fmt.Errorf("%s is the name of a file: write %s", name, bare)
	}
	return nil
}

// Type is what the channel measures, such as voltage for voltage0.
func (c Channel) Type() string {
	return strings.TrimSuffix(string(c), strings.TrimLeft(string(c), letters))
}

// Unit names the unit of the channel's readings, or is empty if they have none that is known.
func (c Channel) Unit() string {
	name, _ := c.unit()
	return name
}

// unit also gives the factor from the kernel's unit. That is from Documentation/ABI/testing/sysfs-bus-iio.
func (c Channel) unit() (name string, factor float64) {
	if strings.HasSuffix(string(c), rawSuffix) {
		return "", 1
	}
	switch c.Type() {
	case "temp":
		return "°C", 1e-3
	case "humidityrelative":
		return "%", 1e-3
	case "pressure":
		return "Pa", 1e3
	case "voltage":
		return "V", 1e-3
	case "current":
		return "A", 1e-3
	case "power":
		return "W", 1e-3
	case "accel", "gravity":
		return "m/s²", 1
	case "anglvel":
		return "rad/s", 1
	case "magn":
		return "gauss", 1
	case "illuminance":
		return "lux", 1
	case "distance":
		return "m", 1
	case "concentration":
		return "%", 1
	case "massconcentration":
		return "µg/m³", 1
	}
	return "", 1
}

// source returns the file that is read for the channel, in the device's folder.
func (c Channel) source(dir string) (path string, needsScale bool, err error) {
	stem := filepath.Join(dir, "in_"+string(c))
	switch {
	case strings.HasSuffix(stem, rawSuffix) && exists(stem):
		return stem, false, nil
	case exists(stem + "_input"):
		return stem + "_input", false, nil
	case !exists(stem + rawSuffix):
		return "", false, fmt.Errorf("it has no channel %s: there is %s", c, strings.Join(channels(dir), ", "))
	case c.Unit() != "" && c.attribute(dir, "scale") == "":
		return "", false, fmt.Errorf("its driver gives %s no scale to %s: read the channel %s%s for the bare count", c, c.Unit(), c, rawSuffix)
	}
	return stem + rawSuffix, true, nil
}

// attribute finds a file that is the channel's own, or that it shares with the
// channels of its type, with all inputs or with the whole device.
func (c Channel) attribute(dir, name string) string {
	shared := c.Type()
	if strings.Contains(string(c), "-"+shared) {
		shared += "-" + shared
	}
	for _, prefix := range []string{"in_" + string(c) + "_", "in_" + shared + "_", "in_", ""} {
		if path := filepath.Join(dir, prefix+name); exists(path) {
			return path
		}
	}
	return ""
}

func (c Channel) read(dir string) (float64, error) {
	path, needsScale, err := c.source(dir)
	if err != nil {
		return 0, err
	}
	value, err := number(path, 0)
	if err == nil && needsScale {
		// Both are read each time, since a driver may change its gain.
		offset, badOffset := number(c.attribute(dir, "offset"), 0)
		scale, badScale := number(c.attribute(dir, "scale"), 1)
		value, err = (value+offset)*scale, errors.Join(badOffset, badScale)
	}
	if err != nil {
		return 0, err
	}
	// Twelve digits keep all that a sensor knows, and drop the binary fraction's tail.
	_, factor := c.unit()
	return strconv.ParseFloat(strconv.FormatFloat(value*factor, 'g', 12, 64), 64)
}

// number reads a file, or returns absent if path is empty.
func number(path string, absent float64) (float64, error) {
	if path == "" {
		return absent, nil
	}
	text, err := sysfs.Read(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return 0, fmt.Errorf("%s: %w", filepath.Base(path), failure.Err)
	}
	// The kernel prints 64-bit integers at most, so nothing made of these can overflow.
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.Abs(n) > 0x1p64 {
		return 0, fmt.Errorf("%s holds %.32q, which is not one number", filepath.Base(path), text)
	}
	return n, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
