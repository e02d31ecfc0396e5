//go:build !linux

package gpio

import "agentkit/devices/board"

// Chips lists nothing, since GPIO needs Linux.
func Chips() ([]Chip, error) { return nil, nil }

func kernelLocator(board.Board) locator { return func(string) string { return "" } }
