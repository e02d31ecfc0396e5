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
	// handshake is how long an offline phone is left alone: one that is just being connected is listed so too.
	handshake = 500 * time.Millisecond
	// connectTries bounds the requests to connect one phone.
	connectTries = 4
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
	// Requests to connect and to drop one phone undo each other when they overlap.
	stored, _ := s.connecting.LoadOrStore(address, newTurn())
	mine := stored.(turn)
	if err := mine.take(ctx); err != nil {
		return err
	}
	defer mine.give()

	answer, again := "", true
	// Other programs may be connecting or dropping the same phone, so only the list says how it stands.
	for tries := 0; ; tries++ {
		device, listed, err := s.dropIfStuck(ctx, address)
		switch {
		case err != nil:
			return err
		case listed:
			return notReady(device)
		case tries == connectTries || !again:
			return fmt.Errorf("the phone %s is not connected (%s): %s; from Android 11, pair it first", address, printable(answer), Device{State: Offline}.Advice())
		case tries > 0:
			if err := pause(ctx, time.Duration(tries)*handshake/connectTries); err != nil {
				return err
			}
		}
		asked := time.Now()
		if answer, err = s.ask(ctx, "host:connect:"+address); err != nil {
			return err
		}
		// Success and failure are both an OKAY, with a sentence. One that comes quickly and
		// gives no reason after the address may be about a clash with another request.
		again = strings.HasSuffix(answer, address) && time.Since(asked) < settling
	}
}

// dropIfStuck returns a phone's entry, after dropping one that stays offline. Of such a phone the
// server says "already connected", and tries it again by itself only every 10 seconds.
func (s *Server) dropIfStuck(ctx context.Context, address string) (Device, bool, error) {
	online := func(d Device) bool { return d.State != Offline }
	device, listed, err := s.watch(ctx, address, handshake, online)
	if listed && !online(device) {
		if _, err = s.ask(ctx, "host:disconnect:"+address); err != nil && !isFailure(err) {
			return Device{}, false, err
		}
		device, listed, err = s.watch(ctx, address, settling, online)
	}
	if listed && !settled(device) {
		return s.watch(ctx, address, settling, settled)
	}
	return device, listed, err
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
	_, _, err := s.watch(ctx, address, settling, func(Device) bool { return false })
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
	case isFailure(err):
		answer = err.Error()
	case err != nil, strings.HasPrefix(answer, "Successfully paired"):
		return err
	}
	return fmt.Errorf("pairing with %s failed (%s): keep the phone's pairing dialog open, since its port and code change each time", address, printable(answer))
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

// watch returns a phone's entry once done accepts it, or it is not listed, or the limit has passed.
func (s *Server) watch(ctx context.Context, serial string, limit time.Duration, done func(Device) bool) (device Device, listed bool, err error) {
	for deadline := time.Now().Add(limit); ; {
		devices, err := s.Devices(ctx)
		at := slices.IndexFunc(devices, func(d Device) bool { return d.Serial == serial })
		if at < 0 {
			return Device{}, false, err
		}
		if done(devices[at]) || time.Now().After(deadline) {
			return devices[at], true, nil
		}
		if err := pause(ctx, glance); err != nil {
			return Device{}, false, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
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
