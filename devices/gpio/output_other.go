//go:build !linux

package gpio

import (
	"fmt"
	"runtime"
)

func openOutput(line Line, _ bool) (Output, error) {
	return nil, fmt.Errorf("line %s: GPIO needs Linux, and this is %s: use --sim for a simulated board", line.Name, runtime.GOOS)
}
