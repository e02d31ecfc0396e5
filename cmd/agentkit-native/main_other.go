//go:build !linux && !darwin

// Command agentkit-native holds a C library for a node of kind native, on Linux and macOS.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "agentkit-native runs only on Linux and macOS")
	os.Exit(2)
}
