//go:build !linux

package sysfs

import (
	"os"
	"strings"
)

// Read reads a file without its surrounding space.
func Read(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimSpace(string(data)), err
}
