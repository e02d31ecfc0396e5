package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"agentkit/devices/modbus"
)

// modbusDevice is a device whose points are files.
type modbusDevice struct {
	board Board
	node  string
}

// Modbus returns a device that keeps each point's value, after scale and offset, in
// modbus/NODE_ID.POINT. An absent file holds 0. The text "silent" there plays a unit
// that does not answer, and "exception 2" one that refuses.
func (b Board) Modbus(nodeID string) modbus.Device { return modbusDevice{board: b, node: nodeID} }

// load returns the point's file and its text, or the failure that the file plays.
func (m modbusDevice) load(point modbus.Point) (path, text string, err error) {
	if path, err = m.board.file("modbus", m.node+"."+point.Name); err != nil {
		return "", "", err
	}
	data, err := readSmallFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, "0", nil
	}
	text = strings.TrimSpace(decode(data))
	// A shell's > empties the file first, and a write in that moment would replace what it is about to say.
	if text == "" && err == nil {
		err = fmt.Errorf("no reply, as %s is empty", path)
	} else if text == "silent" {
		err = fmt.Errorf("no reply, as %s says", path)
	} else if code, refuses := strings.CutPrefix(text, "exception "); refuses {
		if n, bad := strconv.ParseUint(code, 10, 8); bad == nil {
			err = modbus.Exception(n)
		}
	}
	return path, text, err
}

func (m modbusDevice) Read(_ context.Context, point modbus.Point) (float64, error) {
	path, text, err := m.load(point)
	if err != nil {
		return 0, err
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || point.IsBit() && value != 0 && value != 1 {
		return 0, fmt.Errorf("%s holds %.32q: write a number there (0 or 1 for a bit), silent, or exception 2", path, text)
	}
	if value == 0 {
		return 0, nil // even where an offset puts it out of range
	}
	return point.Nearest(value)
}

func (m modbusDevice) Write(point modbus.Point, value float64) error {
	path, _, err := m.load(point)
	if err != nil {
		return err
	}
	if value, err = point.Nearest(value); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", fmt.Appendln(nil, value), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (modbusDevice) Close() error { return nil }
