package serialtest

import (
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// patience bounds every wait. It only matters when a test fails.
const patience = 30 * time.Second

// Device is the far end of a port. Its reads and writes are those of the device.
type Device struct {
	*os.File
	t    testing.TB
	path string
	// near is held open, or the far end would fail whenever nobody has the port.
	near *os.File
}

// Plug makes path a link to a new pty, as udev does for an adapter, until the test ends.
func Plug(t testing.TB, path string) *Device {
	t.Helper()
	d := &Device{t: t, path: path}
	far, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	d.must(err)
	d.must(unix.IoctlSetPointerInt(far, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(far, unix.TIOCGPTN)
	d.must(err)
	d.File = os.NewFile(uintptr(far), "the far end of "+path)
	d.near, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	d.must(err)
	d.must(os.Symlink(d.near.Name(), path))
	t.Cleanup(d.Unplug)
	return d
}

// Unplug takes the port away.
func (d *Device) Unplug() {
	if d.near.Close() == nil {
		d.must(os.Remove(d.path))
		d.must(d.Close())
	}
}

// Termios returns the port's settings.
func (d *Device) Termios() *unix.Termios {
	d.t.Helper()
	settings, err := unix.IoctlGetTermios(int(d.near.Fd()), unix.TCGETS)
	d.must(err)
	return settings
}

// Say sends text to whoever has the port open.
func (d *Device) Say(text string) {
	d.t.Helper()
	_, err := d.WriteString(text)
	d.must(err)
}

// Expect fails the test unless text is what the device receives next.
func (d *Device) Expect(text string) {
	d.t.Helper()
	d.must(d.SetReadDeadline(time.Now().Add(patience)))
	got := make([]byte, len(text))
	if n, err := io.ReadFull(d, got); err != nil || string(got) != text {
		d.t.Errorf("the device got %q (%v), want %q", got[:n], err, text)
	}
}

func (d *Device) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
