package thermometer

import (
	"fmt"
	"strconv"

	"agentkit/devices/internal/sysfs"
)

// No chip behind hwmon or a thermal zone measures outside this range, while
// drivers report a disconnected or sleeping sensor as -128, 255, -256 or -274.
const (
	coldestChip = -100
	hottestChip = 250
)

// readMillidegrees reads the unit that hwmon and thermal zones share.
func readMillidegrees(path string) (float64, error) {
	text, err := sysfs.Read(path)
	if err != nil {
		return 0, fmt.Errorf("the sensor did not answer: %w", err)
	}
	milli, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not a temperature", path, text)
	}
	celsius := float64(milli) / 1000
	if celsius < coldestChip || celsius > hottestChip {
		return 0, fmt.Errorf("%s reports %g C, which is out of range: the sensor is disconnected or powered down", path, celsius)
	}
	return celsius, nil
}
