package modbus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/modbus"
	"agentkit/devices/serial"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

const (
	maxPoints              = 128
	minTimeout, maxTimeout = 10 * time.Millisecond, 10 * time.Second
	maxRTUUnit             = 247
)

type config struct {
	Host string `json:"host" doc:"For Modbus TCP: the device or gateway, as HOST or HOST:PORT (default port: 502)"`
	Port string `json:"port" doc:"For Modbus RTU: the serial port, best by its name under /dev/serial/by-id"`
	serial.Settings
	Unit    byte                   `json:"unit" default:"1" doc:"The unit id (slave address) of the points that name none"`
	Timeout time.Duration          `json:"timeout" default:"1s" doc:"How long to wait for a reply (at most 10s). A write waits at most 500ms"`
	Points  map[string]pointConfig `json:"points" required:"true" doc:"The values, by name. Each is an output, and one with safe is an actuator too"`
}

type pointConfig struct {
	modbus.Point
	Unit    *byte         `json:"unit" doc:"The unit id (default: the node's)"`
	Safe    *level        `json:"safe" doc:"Makes the point writable: its value at start, at stop, on halt and after a crash"`
	OnFault *level        `json:"on_fault" doc:"The value while its input is timed out or closed, or the supervisor is silent (default: safe)"`
	MaxOn   time.Duration `json:"max_on" doc:"The longest time at a stretch away from the safe value"`
}

// level is on or off for a coil, and a number for a register.
type level struct{ value any }

func (level) JSONSchema() *schema.Schema {
	return &schema.Schema{AnyOf: []*schema.Schema{{Type: "number"}, {Type: "boolean"}}}
}

func (l *level) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &l.value) }

// declareDevice returns how to reach the real device.
func (c config) declareDevice(d *node.Decl) func() modbus.Device {
	if c.Timeout < minTimeout || c.Timeout > maxTimeout {
		d.Reject("timeout", fmt.Errorf("it must be from %s to %s", minTimeout, maxTimeout))
	}
	switch {
	case c.Host == "" && c.Port == "":
		d.Reject("", errors.New("set host for Modbus TCP, or port for Modbus RTU on a serial port"))
	case c.Host != "" && c.Port != "":
		d.Reject("port", errors.New("port is a serial port, and cannot go with host; write a TCP port as host: HOST:PORT"))
	case c.Port != "":
		if c.DataBits != 8 {
			d.Reject("data_bits", errors.New("RTU has 8 data bits, and Modbus ASCII is not supported"))
		}
		d.Claim(serial.Claim(c.Port))
		return func() modbus.Device { return modbus.RTU(c.Port, c.Settings, c.Timeout) }
	}
	address, err := tcpAddress(c.Host)
	if err != nil && c.Host != "" {
		d.Reject("host", err)
	}
	return func() modbus.Device { return modbus.TCP(address, c.Timeout) }
}

func tcpAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "502"
	}
	_, notIP := netip.ParseAddr(host)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" || notIP != nil && strings.ContainsAny(host, ":/@ ") {
		return "", fmt.Errorf("%.64q is not HOST or HOST:PORT, such as 192.168.1.20:502", text)
	}
	return net.JoinHostPort(host, port), nil
}

func (c config) declarePoints(d *node.Decl) (points []*point) {
	if len(c.Points) == 0 || len(c.Points) > maxPoints {
		d.Reject("points", fmt.Errorf("name from 1 to %d points, such as level: {table: input, address: 0}", maxPoints))
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Points)) {
		given := c.Points[name]
		p := &point{Point: given.Point}
		p.Name, p.Unit = name, *cmp.Or(given.Unit, &c.Unit)
		err := cmp.Or(c.checkName(name), p.Check(), c.checkPlace(p, points))
		if err == nil {
			err = p.declare(d, given)
		}
		if err != nil {
			d.Reject("points", fmt.Errorf("%.64s: %w", name, err))
		}
		points = append(points, p)
	}
	return points
}

func (c config) checkName(name string) error {
	if err := expr.CheckName(name); err != nil {
		return err
	}
	if owner, ok := strings.CutSuffix(name, "_state"); ok && c.Points[owner].Safe != nil {
		return fmt.Errorf("that is the name of an output of %s; choose another", owner)
	}
	if name == "tick" {
		return errors.New("that is the name of an input; choose another")
	}
	return nil
}

// checkPlace refuses two drivers of one register, whose safe values would undo each other.
func (c config) checkPlace(p *point, earlier []*point) error {
	if c.Port != "" && (p.Unit == 0 || p.Unit > maxRTUUnit) {
		return fmt.Errorf("on a serial port, unit is from 1 to %d", maxRTUUnit)
	}
	for _, other := range earlier {
		both := c.Points[p.Name].Safe != nil && c.Points[other.Name].Safe != nil
		overlap := int(p.Address) < int(other.Address)+other.Count() && int(other.Address) < int(p.Address)+p.Count()
		if both && overlap && p.Unit == other.Unit && p.Table == other.Table {
			return fmt.Errorf("%s writes to the same address", other.Name)
		}
	}
	return nil
}
