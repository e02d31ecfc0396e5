package thermometer

import (
	"context"
	"fmt"
	"path/filepath"

	"agentkit/devices/internal/sysfs"
)

// A reader takes one reading and may block in the kernel while it does. It is
// never called concurrently.
type reader func() (celsius float64, err error)

// open is [Open] with sysfs mounted at sys.
func open(sys, driver, device string) (Probe, error) {
	var read reader
	var err error
	switch driver {
	case "ds18b20":
		read, err = openDS18B20(sys, device)
	case "hwmon":
		read, err = openHwmon(sys, device)
	case "thermal":
		read, err = openThermal(sys, device)
	default:
		err = fmt.Errorf("unknown thermometer driver %q: use ds18b20, hwmon or thermal", driver)
	}
	if err != nil {
		return nil, err
	}
	return newProbe(read), nil
}

func newProbe(read reader) Probe {
	celsius := sysfs.Cancellable("the thermometer", read)
	return probe(func(ctx context.Context) (Reading, error) {
		c, err := celsius(ctx)
		return Reading{Celsius: c}, err
	})
}

// list is [List] with sysfs mounted at sys.
func list(sys string) []Sensor {
	var found []Sensor
	for _, id := range sysfs.Entries(filepath.Join(sys, "bus/w1/devices"), ds18b20Family+"*") {
		found = append(found, Sensor{"ds18b20", id})
	}
	for _, name := range sysfs.Selectors(hwmonChips(filepath.Join(sys, "class/hwmon"))) {
		found = append(found, Sensor{"hwmon", name})
	}
	for _, name := range sysfs.Selectors(thermalZones(filepath.Join(sys, "class/thermal"))) {
		found = append(found, Sensor{"thermal", name})
	}
	return found
}
