package thermometer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agentkit/devices/internal/sysfs"
)

func openThermal(sys, device string) (reader, error) {
	class := filepath.Join(sys, "class/thermal")
	zones := thermalZones(class)
	if len(zones) == 0 {
		return nil, fmt.Errorf("this machine has no thermal zones in %s: choose another driver, or use --sim for a simulated board", class)
	}
	if cpu := slices.IndexFunc(zones, isCPUZone); device == "" && cpu >= 0 {
		zones = zones[cpu : cpu+1]
	}
	zone, err := sysfs.Choose("thermal zone", device, zones)
	if err != nil {
		return nil, err
	}
	return func() (float64, error) { return readMillidegrees(filepath.Join(zone.Path, "temp")) }, nil
}

func thermalZones(class string) []sysfs.Candidate {
	var zones []sysfs.Candidate
	for _, entry := range sysfs.Entries(class, "thermal_zone*") {
		dir := filepath.Join(class, entry)
		zones = append(zones, sysfs.NewCandidate(dir, sysfs.Optional(filepath.Join(dir, "type")), entry))
	}
	return zones
}

// isCPUZone knows a Pi's cpu-thermal, a Jetson's CPU-therm and a PC's x86_pkg_temp.
func isCPUZone(zone sysfs.Candidate) bool {
	kind := strings.ToLower(zone.Names[0])
	return strings.Contains(kind, "cpu") || kind == "x86_pkg_temp"
}
