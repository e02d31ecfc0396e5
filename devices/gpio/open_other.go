//go:build !linux

package gpio

import (
	"fmt"
	"runtime"
)

func openOutput(line Line, _ bool) (Output, error) { return nil, needsLinux(line) }

func openInput(sense Sense) (Input, error) { return nil, needsLinux(sense.Line) }

func needsLinux(line Line) error {
	return fmt.Errorf("line %s: GPIO needs Linux, and this is %s: use --sim for a simulated board", line.Name, runtime.GOOS)
}
