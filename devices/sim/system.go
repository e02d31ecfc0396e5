package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentkit/devices/system"
)

// meter is a machine whose readings are the files in a folder.
type meter struct {
	dir    string
	opened time.Time
}

// System returns a meter of an idle, cool Raspberry Pi. Each file in system/NODE_ID/
// replaces the field that it is named after with the JSON value in it, such as 85 or
// true; null takes away a field that a machine can lack. Anything else gives an error.
func (b Board) System(nodeID string) (system.Meter, error) {
	dir, err := b.file("system", nodeID)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return &meter{dir: dir, opened: time.Now()}, nil
}

func (m *meter) Read(context.Context) (system.Reading, error) {
	r := system.Reading{
		CPUPercent: 5, Load1: 0.2, Load5: 0.2, Load15: 0.2,
		MemoryPercent: 25, MemoryAvailable: 3 << 30, DiskPercent: 25, DiskAvailable: 24 << 30,
		Uptime:  time.Since(m.opened).Round(10 * time.Millisecond).Seconds(),
		Celsius: new(45.0),
		Throttling: system.Throttling{
			UnderVoltage: new(false), Throttled: new(false), UnderVoltageOccurred: new(false), ThrottledOccurred: new(false),
		},
	}
	fields, _ := os.ReadDir(m.dir) // a folder that was deleted replaces nothing
	for _, field := range fields {
		if strings.HasPrefix(field.Name(), ".") {
			continue // an editor's
		}
		path := filepath.Join(m.dir, field.Name())
		if err := replaceField(&r, path); err != nil {
			return system.Reading{}, fmt.Errorf("%s: %w: name the file after a field of the reading and write its value there, such as 85 or true, or delete it", path, err)
		}
	}
	if r.Temperatures == nil && r.Celsius != nil {
		r.Temperatures = map[string]float64{"cpu-thermal": *r.Celsius}
	}
	return r, nil
}

func replaceField(r *system.Reading, path string) error {
	data, err := readSmallFile(path)
	if err != nil {
		return err
	}
	text := decode(data)
	if !json.Valid([]byte(text)) {
		return fmt.Errorf("%.32q is not a value", strings.TrimSpace(text))
	}
	decoder := json.NewDecoder(strings.NewReader(fmt.Sprintf("{%q:%s}", filepath.Base(path), text)))
	decoder.DisallowUnknownFields()
	return decoder.Decode(r)
}
