package sim

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"agentkit/devices/gpio"
)

// Board is a simulated board, named by its folder. The folder is made on first use.
type Board string

// lineName names a line's files. The board is a Raspberry Pi, so pin 11 is GPIO17.
func lineName(name string) (string, error) { return gpio.OnPi(name) }

// file makes one of the board's folders and returns the path of name in it.
func (b Board) file(folder, name string) (string, error) {
	if runtime.GOOS == "windows" {
		// A colon would select an alternate data stream.
		name = strings.ReplaceAll(name, ":", "_")
	}
	if name == "." || !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
		return "", fmt.Errorf("simulated board: %q cannot be the name of a file", name)
	}
	dir := filepath.Join(string(b), folder)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("simulated board: %w", err)
	}
	return filepath.Join(dir, name), nil
}
