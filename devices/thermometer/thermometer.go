package thermometer

import "context"

// Probe is one thermometer. It holds nothing open, and is safe for concurrent use.
type Probe interface {
	// Read takes one reading. After an error, a later Read may succeed.
	Read(ctx context.Context) (celsius float64, err error)
}

// Open finds a thermometer. The driver is "ds18b20", "hwmon" or "thermal". An
// empty device means the only one there is or, among thermal zones, the first
// of the CPU's; any other choice is an error that lists the candidates.
//
// A 1-Wire bus opens even if its sensor has not appeared, since the kernel can
// take ten seconds to find one. Read fails until it has.
func Open(driver, device string) (Probe, error) {
	return open("/sys", driver, device)
}
