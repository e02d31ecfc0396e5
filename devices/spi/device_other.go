//go:build !linux

package spi

import (
	"fmt"
	"runtime"
)

func open(Device) (Conn, error) {
	return nil, fmt.Errorf("SPI needs Linux, and this is %s: use --sim for a simulated board", runtime.GOOS)
}
