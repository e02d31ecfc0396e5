//go:build !linux

package process

// Measure needs /proc. Elsewhere it finds no process.
func Measure(...int) map[int]Usage { return nil }
