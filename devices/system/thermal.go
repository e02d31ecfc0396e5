package system

import (
	"path/filepath"
	"strings"
)

// A zone outside this range belongs to a part that is disconnected or powered down.
const coldestZone, hottestZone = -100, 250

// readZones names each zone by its type, or by its folder if an earlier one has that type.
func readZones(f files) (zones map[string]float64, cpu *float64) {
	for _, dir := range f.glob("sys/class/thermal/thermal_zone*") {
		milli, ok := number(dir, "temp")
		celsius := milli / 1000
		if !ok || celsius < coldestZone || celsius > hottestZone {
			continue
		}
		name := attribute(dir, "type")
		if cpu == nil && (strings.Contains(strings.ToLower(name), "cpu") || name == "x86_pkg_temp") {
			cpu = &celsius
		}
		if _, taken := zones[name]; taken || name == "" {
			name = filepath.Base(dir)
		}
		if zones == nil {
			zones = map[string]float64{}
		}
		zones[name] = celsius
	}
	return zones, cpu
}
