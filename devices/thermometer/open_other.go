//go:build !linux

package thermometer

import (
	"fmt"
	"runtime"
)

func open(_, driver, _ string) (Probe, error) {
	return nil, fmt.Errorf("the %s driver needs Linux, and this is %s: use --sim for a simulated board", driver, runtime.GOOS)
}

func list(string) []Sensor { return nil }
