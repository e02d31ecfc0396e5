package adb

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

const (
	// settling is how long a phone may stay between two states before that is reported.
	settling = 5 * time.Second
	// glance is the pause between two looks at a state that is changing.
	glance = 20 * time.Millisecond
)

// Connect has the server connect to a phone at HOST:PORT, or at port 5555 of HOST. It returns
// nil once the phone is ready. One that is unauthorized stays listed, and the error says what to do.
func (s *Server) Connect(ctx context.Context, address string) error {
	address, err := withPort(address)
	if err != nil {
		return err
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	device, listed, err := s.watch(ctx, address, settled)
	if err == nil && listed && device.State == Offline {
		// The server would say "already connected", and try again by itself only every 10 seconds.
		if _, err = s.ask(ctx, "host:disconnect:"+address); err == nil || isFailure(err) {
			device, listed, err = s.watch(ctx, address, func(d Device) bool { return d.State != Offline })
		}
	}
	if err != nil {
		return err
	}
	if !listed {
		// Success and failure are both an OKAY, with a sentence.
		answer, err := s.ask(ctx, "host:connect:"+address)
		if err != nil {
			return err
		}
		if device, listed, err = s.watch(ctx, address, settled); err != nil {
			return err
		}
		if !listed {
			return fmt.Errorf("the phone %s is not connected (%s): %s; from Android 11, pair it first", address, printable(answer), Device{State: Offline}.Advice())
		}
	}
	return notReady(device)
}

// Disconnect has the server drop a phone that is connected over the network.
func (s *Server) Disconnect(ctx context.Context, address string) error {
	// An empty address would drop every phone. A name from mDNS has no port.
	if !strings.Contains(address, "._tcp") {
		var err error
		if address, err = withPort(address); err != nil {
			return err
		}
	}
	if _, err := s.ask(ctx, "host:disconnect:"+address); err != nil {
		return err
	}
	_, _, err := s.watch(ctx, address, func(Device) bool { return false })
	return err
}

// Pair makes a phone trust the server, for the wireless debugging of Android 11 and later. The address and
// the code are those under "Pair device with pairing code". Connecting takes another port, shown one screen up.
func (s *Server) Pair(ctx context.Context, address, code string) error {
	if !isAddress(address) {
		return fmt.Errorf(`%q is not HOST:PORT: use the address under "Pair device with pairing code" on the phone`, address)
	}
	if len(code) != 6 || strings.Trim(code, "0123456789") != "" {
		return fmt.Errorf("a pairing code is the six digits that the phone shows beside %s", address)
	}
	answer, err := s.ask(ctx, "host:pair:"+code+":"+address)
	switch {
	case isFailure(err) && strings.Contains(err.Error(), "unknown host service"): // which may repeat the code
		return fmt.Errorf("the adb server at %s is too old to pair: install adb 30 or later (on Debian 12, from bookworm-backports; or Android's SDK Platform-Tools), then run `adb kill-server`", s.address)
	case err != nil:
		return err
	case !strings.HasPrefix(answer, "Successfully paired"):
		return fmt.Errorf("pairing with %s failed (%s): keep the phone's pairing dialog open, since its port and code change each time", address, printable(answer))
	}
	return nil
}

func withPort(address string) (string, error) {
	if isAddress(address) {
		return address, nil
	}
	host := strings.Trim(address, "[]")
	if whole := net.JoinHostPort(host, "5555"); isAddress(whole) && (!strings.Contains(host, ":") || net.ParseIP(host) != nil) {
		return whole, nil
	}
	return "", fmt.Errorf("%q is not a phone's address: write HOST:PORT, such as 192.168.1.20:5555", address)
}

func settled(d Device) bool { return d.State != "connecting" && d.State != "authorizing" }

// watch returns a phone's entry once done accepts it, or it is not listed, or [settling] has passed.
func (s *Server) watch(ctx context.Context, serial string, done func(Device) bool) (device Device, listed bool, err error) {
	for deadline := time.Now().Add(settling); ; {
		devices, err := s.Devices(ctx)
		at := slices.IndexFunc(devices, func(d Device) bool { return d.Serial == serial })
		if at < 0 {
			return Device{}, false, err
		}
		if done(devices[at]) || time.Now().After(deadline) {
			return devices[at], true, nil
		}
		select {
		case <-time.After(glance):
		case <-ctx.Done():
			return Device{}, false, context.Cause(ctx)
		}
	}
}

// notReady returns nil for a phone that is ready, and otherwise its state with advice.
func notReady(d Device) error {
	state := "is " + d.State
	switch d.State {
	case Ready:
		return nil
	case NoPermissions:
		state = "has " + d.State
	case "bootloader", "recovery", "rescue", "sideload", "host":
		state = "is in " + d.State + " mode"
	}
	return fmt.Errorf("the phone %s %s: %s", printable(d.Serial), state, d.Advice())
}
