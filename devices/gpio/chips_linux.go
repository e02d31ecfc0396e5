package gpio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"github.com/warthog618/go-gpiocdev"
)

// locate finds a line on this machine. A chip that cannot be read matters only
// if no other has the line, and is then the likelier cause.
func locate(name string) (place, error) {
	chips, unreadable := readChips()
	at, err := find(chips, name)
	if err != nil && unreadable != nil {
		return place{}, unreadable
	}
	return at, err
}

func readChip(device string) (chip, error) {
	opened, err := gpiocdev.NewChip(device)
	if err != nil {
		return chip{}, err
	}
	defer func() { _ = opened.Close() }()
	c := chip{device: device, label: opened.Label, lines: make([]string, opened.Lines())}
	for offset := range c.lines {
		info, err := opened.LineInfo(offset)
		if err != nil {
			return chip{}, err
		}
		c.lines[offset] = info.Name
	}
	return c, nil
}

func explainChip(device string, err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: join the gpio group with `sudo usermod -aG gpio $USER`, then log in again", err)
	case errors.Is(err, syscall.EINVAL):
		return fmt.Errorf("reading /dev/%s: %w: GPIO needs Linux 5.10 or later", device, err)
	}
	return fmt.Errorf("reading /dev/%s: %w", device, err)
}

// holder names the consumer of a busy line, as far as the kernel tells.
func holder(at place) string {
	if opened, err := gpiocdev.NewChip(at.chip); err == nil {
		defer func() { _ = opened.Close() }()
		if info, err := opened.LineInfo(at.offset); err == nil && info.Consumer != "" {
			return strconv.Quote(info.Consumer)
		}
	}
	return "another program or a kernel driver"
}

// consumer is the name under which this process holds lines.
func consumer() string { return "agentkit pid " + strconv.Itoa(os.Getpid()) }

func explainRequest(name string, at place, as string, err error) error {
	if errors.Is(err, syscall.EBUSY) {
		return fmt.Errorf("line %s is busy: %s holds it; stop that program or remove its overlay, or choose another line", name, holder(at))
	}
	return fmt.Errorf("line %s: requesting %s as %s: %w", name, at, as, err)
}

func isGone(err error) bool { return errors.Is(err, syscall.ENODEV) }

func explainUse(doing, name string, err error) error {
	if isGone(err) {
		return fmt.Errorf("line %s: its chip has gone away; check its cable and its driver", name)
	}
	return fmt.Errorf("%s line %s: %w", doing, name, err)
}
