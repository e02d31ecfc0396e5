package system

import (
	"path/filepath"
	"strconv"
	"strings"

	"agentkit/devices/internal/sysfs"
)

// files is the folder that holds proc and sys.
type files string

func (f files) path(name string) string { return filepath.Join(string(f), name) }

func (f files) glob(pattern string) []string {
	paths, _ := filepath.Glob(f.path(pattern)) // it fails only on a malformed pattern
	return paths
}

// attribute reads a text that a driver need not provide. The device tree ends its own with a NUL.
func attribute(dir, name string) string {
	return strings.TrimSuffix(sysfs.Optional(filepath.Join(dir, name)), "\x00")
}

// number is attribute for a whole number.
func number(dir, name string) (float64, bool) {
	n, err := strconv.ParseInt(attribute(dir, name), 10, 64)
	return float64(n), err == nil
}
