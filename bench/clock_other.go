//go:build !linux

package main

import "time"

func monotonic() time.Duration { panic("bench: only Linux is measured") }
