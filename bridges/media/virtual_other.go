//go:build !linux

package media

import "context"

// CheckVirtual fails, since only Linux has virtual displays.
func CheckVirtual(context.Context, string, string) error { return NeedLinux("a virtual display") }
