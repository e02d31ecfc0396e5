package desktop

import (
	"context"
	"fmt"

	"github.com/godbus/dbus/v5"
)

// Inhibit asks the desktop not to blank or lock its screen until release is called. The
// desktop also lets go when this process dies. The context bounds only the asking.
func Inhibit(ctx context.Context, reason string) (release func(), err error) {
	held, release := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, release)()
	conn, err := connect(held)
	if err == nil {
		const service = "org.freedesktop.ScreenSaver"
		err = conn.Object(service, "/org/freedesktop/ScreenSaver").
			CallWithContext(ctx, service+".Inhibit", dbus.FlagNoAutoStart, "AgentKit", clean(reason)).Err
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("ask the desktop to stay awake: %w", err)
	}
	return release, nil
}
