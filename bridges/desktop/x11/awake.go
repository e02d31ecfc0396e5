package x11

import (
	"context"
	"io"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/screensaver"
	"github.com/jezek/xgb/xproto"
)

// nudgeEvery is shorter than any idle time that a desktop's settings offer.
const nudgeEvery = 20 * time.Second

// KeepAwake wakes the display that env names, and keeps it from blanking until Close or the end of
// this process. It changes no setting. The context bounds only the start.
func KeepAwake(ctx context.Context, env []string) (io.Closer, error) {
	l, err := connect(ctx, env)
	if err != nil {
		return nil, err
	}
	l.listen(func(xgb.Event) {})
	// Suspending stops the server's own timers. A desktop's screen saver goes by the idle time, which a reset clears.
	nudge := func(context.Context) error {
		return xproto.ForceScreenSaverChecked(l.x, xproto.ScreenSaverReset).Check()
	}
	err = l.do(ctx, func(ctx context.Context) error {
		if l.extensions["MIT-SCREEN-SAVER"] != nil {
			screensaver.Suspend(l.x, 1)
		}
		return nudge(ctx)
	})
	if err != nil {
		l.close()
		return nil, err
	}
	go func() {
		for {
			select {
			case <-time.After(nudgeEvery):
				_ = l.do(context.Background(), nudge)
			case <-l.lost:
				return
			}
		}
	}()
	return vigil{l}, nil
}

type vigil struct{ link *link }

func (v vigil) Close() error {
	v.link.close()
	return nil
}
