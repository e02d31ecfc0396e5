package pwm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// udevPoll is how often a new channel's files are tried while they are still root's alone.
const udevPoll = 20 * time.Millisecond

// channel is one export of a channel. Its files fail with ENODEV once that has ended,
// so they never reach another chip that has taken the same number.
type channel struct {
	// owner is a lock of this package's own, since sysfs lets anyone write.
	owner                          *flock.Flock
	period, duty, enable, polarity *os.File
}

// settings are what a channel's files hold.
type settings struct {
	period, duty      time.Duration
	enabled, inversed bool
}

// export claims a channel. While ctx lasts, it waits for udev to hand the files to their group.
func export(ctx context.Context, chipDir string, number int) (*channel, error) {
	for {
		c, err := tryExport(chipDir, strconv.Itoa(number))
		if !errors.Is(err, fs.ErrPermission) {
			return c, err
		}
		select {
		case <-time.After(udevPoll):
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: join the gpio group with `sudo usermod -aG gpio $USER` and log in again; "+
				"if that is not enough, add the udev rule in docs/gpio.md", err)
		}
	}
}

func tryExport(chipDir, number string) (*channel, error) {
	dir := filepath.Join(chipDir, "pwm"+number)
	if _, err := os.Stat(dir); err != nil {
		err := os.WriteFile(filepath.Join(chipDir, "export"), []byte(number), 0o200)
		if errors.Is(err, syscall.EBUSY) {
			return nil, errors.New("it is busy: a kernel driver holds it, such as a fan's or a backlight's; remove its overlay, or choose another channel")
		}
		if err != nil {
			return nil, err
		}
	}
	c := &channel{owner: flock.New(filepath.Join(dir, "enable"), flock.SetFlag(os.O_RDONLY))}
	free, err := c.owner.TryLock()
	if err == nil && !free {
		err = errors.New("it is busy: another node holds it; stop its flow, or choose another channel " +
			"(before the Pi 5, GPIO12 and GPIO18 are one channel, and so are GPIO13 and GPIO19)")
	}
	open := func(name string, flag int) (file *os.File) {
		if err == nil {
			file, err = os.OpenFile(filepath.Join(dir, name), flag, 0)
		}
		return file
	}
	c.period, c.duty, c.enable = open("period", os.O_RDWR), open("duty_cycle", os.O_RDWR), open("enable", os.O_RDWR)
	c.polarity = open("polarity", os.O_RDONLY)
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close has nothing to report: sysfs has taken every write by the time that it returns.
func (c *channel) close() {
	for _, closer := range []io.Closer{c.period, c.duty, c.enable, c.polarity, c.owner} {
		_ = closer.Close()
	}
}

func (c *channel) read() (s settings, err error) {
	text := func(file *os.File) string {
		var buffer [32]byte
		n, failure := file.ReadAt(buffer[:], 0)
		if err == nil && !errors.Is(failure, io.EOF) {
			err = failure
		}
		return strings.TrimSpace(string(buffer[:n]))
	}
	nanoseconds := func(file *os.File) time.Duration {
		n, _ := strconv.ParseInt(text(file), 10, 64) // the kernel writes only digits
		return time.Duration(n)
	}
	s = settings{nanoseconds(c.period), nanoseconds(c.duty), text(c.enable) == "1", text(c.polarity) == "inversed"}
	return s, err
}

// change gets from one setting to a running channel. The kernel checks each write on its
// own, and refuses one that leaves the period at 0 or shorter than the duty.
func (c *channel) change(from settings, period, duty time.Duration) (err error) {
	write := func(file *os.File, n int64, needed bool) {
		if err == nil && needed {
			_, err = file.WriteAt(append(strconv.AppendInt(nil, n, 10), '\n'), 0)
		}
	}
	write(c.period, int64(period), period > from.period)
	write(c.duty, int64(duty), true)
	write(c.period, int64(period), period < from.period)
	write(c.enable, 1, !from.enabled)
	return err
}
