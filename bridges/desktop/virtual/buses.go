package virtual

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/godbus/dbus/v5"
)

// busConfig names no folder of services. The portals and keyrings that a session starts on demand
// would hold programs up, and work on the files of the user's real session.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>unix:path=%s</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
    <allow own="*"/>
  </policy>
</busconfig>
`

const launcherName = "org.a11y.Bus"

func (d *Display) startBuses(ctx context.Context) error {
	config := filepath.Join(d.dir, "bus.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, busConfig, filepath.Join(d.dir, "bus")), 0o600); err != nil {
		return err
	}
	address, err := d.ask(ctx, busDaemon, "--config-file", config, "--nofork", "--print-address=1")
	if err != nil {
		return err
	}
	d.set("DBUS_SESSION_BUS_ADDRESS", address)
	session, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return fmt.Errorf("reach its session bus: %w", err)
	}
	defer func() { _ = session.Close() }()

	if err := d.startLauncher(ctx, session); err != nil {
		return err
	}
	// Programs must ask for the address too: given it in AT_SPI_BUS_ADDRESS, Qt 5 never joins the bus.
	launcher := session.Object(launcherName, "/org/a11y/bus")
	if err := launcher.CallWithContext(ctx, launcherName+".GetAddress", 0).Store(&address); err != nil {
		return fmt.Errorf("start its accessibility bus: %w", err)
	}
	call := launcher.CallWithContext(ctx, "org.freedesktop.DBus.Properties.Set", 0, "org.a11y.Status", "IsEnabled", dbus.MakeVariant(true))
	if call.Err != nil {
		return fmt.Errorf("switch accessibility on: %w", call.Err)
	}
	return nil
}

// startLauncher returns once the program that runs the accessibility bus has its name on the session bus.
func (d *Display) startLauncher(ctx context.Context, session *dbus.Conn) error {
	signals := make(chan *dbus.Signal, 4)
	session.Signal(signals)
	if err := session.AddMatchSignalContext(ctx, dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, launcherName)); err != nil {
		return err
	}
	p, err := d.start(busLauncher, nil, "--launch-immediately")
	if err != nil {
		return err
	}
	for {
		select {
		case s, open := <-signals:
			if !open {
				return fmt.Errorf("%s did not reach the session bus", p.name)
			} else if s.Name == "org.freedesktop.DBus.NameOwnerChanged" {
				return nil
			}
		case <-p.ended:
			return p.failure()
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", p.name, context.Cause(ctx))
		}
	}
}
