//go:build !linux

package camera

import "fmt"

func checkDevice(path string) error {
	return fmt.Errorf("camera %s: V4L2 needs Linux; use a file, a url or --sim", path)
}
