//go:build !windows

package serial

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Ports lists this machine's serial ports, without opening any. The names under
// /dev/serial/by-id, which outlast replugging, come first, and stand for the ports
// that they link to.
func Ports() ([]string, error) {
	if runtime.GOOS == "darwin" {
		return filepath.Glob("/dev/cu.*")
	}
	return portsUnder("/")
}

func portsUnder(root string) ([]string, error) {
	ports, err := filepath.Glob(filepath.Join(root, "dev/serial/by-id/*"))
	if err != nil {
		return nil, err
	}
	linked := map[string]bool{}
	for _, link := range ports {
		if target, err := os.Readlink(link); err == nil {
			linked[filepath.Base(target)] = true
		}
	}
	class := filepath.Join(root, "sys/class/tty")
	terminals, err := os.ReadDir(class)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, terminal := range terminals {
		if name := terminal.Name(); !linked[name] && isHardware(filepath.Join(class, name)) {
			ports = append(ports, filepath.Join(root, "dev", name))
		}
	}
	return ports, nil
}

// isHardware leaves out consoles, which have no device, and the ttyS names that
// the kernel reserves with no UART behind them, whose type is 0.
func isHardware(terminal string) bool {
	if _, err := os.Stat(filepath.Join(terminal, "device")); err != nil {
		return false
	}
	uart, _ := os.ReadFile(filepath.Join(terminal, "type")) // USB adapters have none
	return strings.TrimSpace(string(uart)) != "0"
}
