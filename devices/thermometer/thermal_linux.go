package thermometer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

func openThermal(sys, device string) (reader, error) {
	class := filepath.Join(sys, "class/thermal")
	var zones []candidate
	for _, entry := range entries(class, "thermal_zone*") {
		dir := filepath.Join(class, entry)
		zones = append(zones, newCandidate(dir, optionalAttribute(filepath.Join(dir, "type")), entry))
	}
	if len(zones) == 0 {
		return nil, fmt.Errorf("this machine has no thermal zones in %s: choose another driver, or use --sim for a simulated board", class)
	}
	if cpu := slices.IndexFunc(zones, isCPUZone); device == "" && cpu >= 0 {
		zones = zones[cpu : cpu+1]
	}
	zone, err := choose("thermal zone", device, zones)
	if err != nil {
		return nil, err
	}
	return func() (float64, error) { return readMillidegrees(filepath.Join(zone.path, "temp")) }, nil
}

// isCPUZone knows a Pi's cpu-thermal, a Jetson's CPU-therm and a PC's x86_pkg_temp.
func isCPUZone(zone candidate) bool {
	kind := strings.ToLower(zone.names[0])
	return strings.Contains(kind, "cpu") || kind == "x86_pkg_temp"
}
