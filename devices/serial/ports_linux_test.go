package serial

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPortsPutsStableNamesFirstAndLeavesOutPhantoms(t *testing.T) {
	root := t.TempDir()
	if ports, err := portsUnder(root); len(ports) != 0 || err != nil {
		t.Errorf("an empty machine has %v, %v", ports, err)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	class := filepath.Join(root, "sys/class/tty")
	for _, dir := range []string{"tty1", "ttyAMA0/device", "ttyS0/device", "ttyUSB0/device", "ttyUSB1/device"} {
		must(os.MkdirAll(filepath.Join(class, dir), 0o700))
	}
	must(os.WriteFile(filepath.Join(class, "ttyS0/type"), []byte("0\n"), 0o600))
	must(os.WriteFile(filepath.Join(class, "ttyAMA0/type"), []byte("32\n"), 0o600))
	stable := filepath.Join(root, "dev/serial/by-id/usb-FTDI_A1-if00-port0")
	must(os.MkdirAll(filepath.Dir(stable), 0o700))
	must(os.Symlink("../../ttyUSB1", stable))

	want := []string{stable, filepath.Join(root, "dev/ttyAMA0"), filepath.Join(root, "dev/ttyUSB0")}
	if ports, err := portsUnder(root); !slices.Equal(ports, want) || err != nil {
		t.Errorf("got %v, %v, want %v", ports, err, want)
	}
}
