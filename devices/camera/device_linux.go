package camera

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// videoMajor is the number that the kernel's devices.txt gives to video4linux.
const videoMajor = 81

// checkDevice opens nothing, since that alone starts a watchdog or resets a board on a serial port.
func checkDevice(path string) error {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return fmt.Errorf("camera %s: %w; `agentkit doctor` lists the cameras, and --sim simulates one", path, err)
	}
	if info.Mode&unix.S_IFMT != unix.S_IFCHR || unix.Major(info.Rdev) != videoMajor {
		return fmt.Errorf("%s is not a V4L2 device; `agentkit doctor` lists the cameras, and a video goes under file", path)
	}
	return nil
}
