package adb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"agentkit/bridges/android/link"
)

// Link is a [link.Link] to one phone. Each call has a connection of its own to
// the server, so calls overlap freely, and none depends on an earlier one.
type Link struct {
	server  *Server
	serial  atomic.Pointer[string]
	shellV2 atomic.Pointer[bool] // nil until the phone has said, and again after any trouble
}

// Link returns the link to a phone, and sends nothing. A serial that is HOST:PORT is connected
// whenever it is needed. "" stands for the only phone at the first use, and for that same one ever after.
func (s *Server) Link(serial string) *Link {
	l := &Link{server: s}
	if serial != "" {
		l.serial.Store(&serial)
	}
	return l
}

// Serial returns the phone's serial, or "" while none has been chosen.
func (l *Link) Serial() string {
	if serial := l.serial.Load(); serial != nil {
		return *serial
	}
	return ""
}

// Dial connects to a port of the phone, with no forward that other programs could use. Only the dialling ends with ctx.
func (l *Link) Dial(ctx context.Context, port int) (net.Conn, error) {
	if err := link.CheckPort(port); err != nil {
		return nil, err
	}
	c, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	if err = c.request("tcp:" + strconv.Itoa(port)); err == nil && c.unfollow() {
		return c.Conn, nil
	}
	c.hangUp()
	if isFailure(err) {
		return nil, &link.Rejected{Message: fmt.Sprintf("nothing answers on port %d of the phone %s", port, l.name())}
	}
	return nil, l.lost(ctx, err)
}

// open returns a connection that is switched to the phone, and closed at the end of ctx.
// The phone hears nothing of this, so it is tried again, and every error is Unreachable.
func (l *Link) open(ctx context.Context) (*conn, error) {
	bounded, cancel := l.server.bound(ctx)
	defer cancel()
	serial, err := l.choose(bounded)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	c, err := l.server.switchTo(bounded, serial)
	if isFailure(err) || errors.Is(err, cutOff{}) {
		l.shellV2.Store(nil)
		if err = l.mend(bounded, serial); err == nil {
			c, err = l.server.switchTo(bounded, serial)
		}
	}
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if !c.follow(ctx) || ctx.Err() != nil {
		c.hangUp()
		return nil, unreachable(ctx, context.Cause(bounded))
	}
	return c, nil
}

func (s *Server) switchTo(ctx context.Context, serial string) (*conn, error) {
	c, err := s.dial(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := c.request("host:transport:" + serial); err != nil {
		c.hangUp()
		return nil, s.explain(ctx, err)
	}
	return c, nil
}

// choose counts phones in every state: the one that is offline may be the one that was meant.
func (l *Link) choose(ctx context.Context) (string, error) {
	if serial := l.Serial(); serial != "" {
		return serial, nil
	}
	devices, err := l.server.Devices(ctx)
	switch {
	case err != nil:
		return "", err
	case len(devices) == 0:
		return "", errors.New("no phone is connected: plug one in with USB debugging on, or run `agentkit devices connect HOST:PORT`")
	case len(devices) > 1:
		return "", fmt.Errorf("%d phones are connected: choose one by its serial: %s", len(devices), names(devices))
	}
	if devices[0].State == NoPermissions { // its serial may not be readable yet
		return "", notReady(devices[0])
	}
	l.serial.CompareAndSwap(nil, &devices[0].Serial)
	return l.Serial(), nil
}

// mend makes the phone ready if that can be done from here, or says why it is not. It goes by the list,
// since the server's own reason can be about another phone: one without permissions.
func (l *Link) mend(ctx context.Context, serial string) error {
	if isAddress(serial) {
		return l.server.Connect(ctx, serial)
	}
	device, listed, err := l.server.watch(ctx, serial, settling, settled)
	if err != nil {
		return err
	}
	if listed {
		return notReady(device)
	}
	others := "adb sees no phone"
	if devices, _ := l.server.Devices(ctx); len(devices) > 0 {
		others = "adb sees " + names(devices)
	}
	return fmt.Errorf("the phone %s is not connected: plug it in with USB debugging on (%s)", l.name(), others)
}

// lost explains an error from after a request went out to the phone.
func (l *Link) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, broken := errors.AsType[*net.OpError](err); broken || isFailure(err) || errors.Is(err, cutOff{}) {
		l.shellV2.Store(nil)
		return fmt.Errorf("the phone %s did not answer to the end, and may have done what was asked: %w", l.name(), err)
	}
	return err
}

func (l *Link) name() string { return printable(l.Serial()) }

func names(devices []Device) string {
	listed := make([]string, len(devices))
	for i, d := range devices {
		if listed[i] = printable(d.Serial); d.State != Ready {
			listed[i] += " (" + d.State + ")"
		} else if d.Model != "" {
			listed[i] += " (" + d.Model + ")"
		}
	}
	return strings.Join(listed, ", ")
}
