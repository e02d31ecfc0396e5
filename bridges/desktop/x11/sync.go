package x11

import (
	"context"
	"errors"

	"github.com/jezek/xgb/xproto"
)

// Sync returns once a window's program has read the input sent so far, or at once if it has no way to say so.
func (d *Display) Sync(ctx context.Context, id WindowID) error {
	return d.withHands(ctx, func(ctx context.Context) error {
		for len(d.pongs) > 0 {
			<-d.pongs
		}
		if d.pings++; !d.useProtocol(xproto.Window(id), "_NET_WM_PING", d.pings) || d.awaitPong(ctx, id) {
			return nil
		}
		if _, gone := d.box(xproto.Window(id)); gone != nil {
			return nil //nolint:nilerr // The input may have closed it.
		}
		return errors.New("the program does not read its input")
	})
}
