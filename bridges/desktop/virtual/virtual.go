// Package virtual starts a private desktop that no monitor shows: an X server, a session bus and an
// accessibility bus, with no window manager. Only the user who starts it can reach it.
package virtual

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// MinSide and MaxSide bound a display's width and height, in pixels.
const (
	MinSide = 64
	MaxSide = 8192
)

const startLimit = time.Minute

// Options describe a display.
type Options struct {
	// Dir is where the display makes a folder of its own. The default is the system's folder for
	// temporary files. Where the path will not do for a socket, /tmp serves instead.
	// The folders that killed processes have left there are removed.
	Dir string
	// Width and Height default to 1280 and 800.
	Width, Height int
	// Depth is the bits of colour in a pixel, 16 or 24. The default is 24.
	Depth int
}

// Display is a running desktop. Its programs end with this process, however that ends.
type Display struct {
	dir      string
	claim    *flock.Flock
	env      []string
	programs []*program
	closing  sync.Once
}

// Start returns once programs can use the display. The context bounds only the start.
func Start(ctx context.Context, o Options) (*Display, error) {
	o.Width, o.Height, o.Depth = cmp.Or(o.Width, 1280), cmp.Or(o.Height, 800), cmp.Or(o.Depth, 24)
	if min(o.Width, o.Height) < MinSide || max(o.Width, o.Height) > MaxSide {
		return nil, fmt.Errorf("a virtual display cannot be %dx%d: each side takes %d to %d pixels", o.Width, o.Height, MinSide, MaxSide)
	}
	if err := Check(); err != nil {
		return nil, err
	}
	dir, claim, err := makeFolder(o.Dir)
	if err != nil {
		return nil, fmt.Errorf("make the virtual display's folder: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("not ready after %v", startLimit))
	defer cancel()
	d := &Display{dir: dir, claim: claim, env: []string{
		// What the process inherits must not lead a program to the user's own desktop, or keep it from the bus.
		"XDG_SESSION_TYPE=x11", "WAYLAND_DISPLAY=", "GDK_BACKEND=x11", "QT_QPA_PLATFORM=xcb",
		"NO_AT_BRIDGE=0", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1",
		// The user's input method listens on another bus.
		"GTK_IM_MODULE=gtk-im-context-simple", "QT_IM_MODULE=compose", "XMODIFIERS=@im=none",
	}}
	for _, name := range []string{"SESSION_MANAGER", "AT_SPI_BUS_ADDRESS", "GTK_A11Y"} {
		if os.Getenv(name) != "" {
			d.set(name, "")
		}
	}
	if err = d.startX(ctx, o); err == nil {
		err = d.startBuses(ctx)
	}
	if err != nil {
		_ = d.Close()
		return nil, fmt.Errorf("start a virtual display: %w", err)
	}
	return d, nil
}

// Env returns the variables that put a program on the display, to follow those that it inherits.
func (d *Display) Env() []string { return slices.Clone(d.env) }

// Wait returns how the X server ended, or nil if ctx ends first.
func (d *Display) Wait(ctx context.Context) error {
	select {
	case <-d.programs[0].ended:
		return d.programs[0].failure()
	case <-ctx.Done():
		return nil
	}
}

// Close ends the display, and with it the programs that show a window there.
func (d *Display) Close() (err error) {
	d.closing.Do(func() {
		for _, p := range slices.Backward(d.programs) {
			p.stop()
		}
		err = errors.Join(os.RemoveAll(d.dir), d.claim.Close())
	})
	return err
}

func (d *Display) set(name, value string) { d.env = append(d.env, name+"="+value) }

func (d *Display) startX(ctx context.Context, o Options) error {
	authority := filepath.Join(d.dir, authorityFile)
	if err := os.WriteFile(authority, newCookie(), 0o600); err != nil {
		return err
	}
	// With -displayfd the server takes the first number whose socket it can bind, so two never collide.
	number, err := d.ask(ctx, xvfb, "-displayfd", "1", "-auth", authority, "-nolisten", "tcp", "-noreset",
		"-s", "0", "-screen", "0", fmt.Sprintf("%dx%dx%d", o.Width, o.Height, o.Depth))
	d.set("DISPLAY", ":"+number)
	d.set("XAUTHORITY", authority)
	return err
}

// newCookie returns an Xauthority file whose one entry holds for any host and display number.
func newCookie() []byte {
	const anyFamily = 0xffff
	secret := make([]byte, 16)
	_, _ = rand.Read(secret)
	entry := binary.BigEndian.AppendUint16(nil, anyFamily)
	for _, field := range []string{"", "", "MIT-MAGIC-COOKIE-1", string(secret)} {
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(field))), field...)
	}
	return entry
}
