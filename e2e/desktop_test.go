//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

// notifications plays a desktop's notification service, on a real D-Bus.
type notifications chan string

func (n notifications) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	n <- title + "\n" + body
	return 1, nil
}

func TestAnApprovalAppearsOnTheDesktop(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("dbus-daemon"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs dbus-daemon, which make test installs")
	}
	w := testWorld(t, attendedFlow)
	check(t, w.start("dbus", "dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:dir="+os.TempDir()))
	check(t, until(func() error { return match(`guid=\w+\n`, w.read("dbus.out")) }))
	address := strings.TrimSpace(w.read("dbus.out"))
	conn, err := dbus.Connect(address)
	check(t, err)
	defer func() { _ = conn.Close() }()
	shown := make(notifications, 1)
	check(t, conn.Export(shown, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
	_, err = conn.RequestName("org.freedesktop.Notifications", 0)
	check(t, err)

	w.env = append(w.env, "DBUS_SESSION_BUS_ADDRESS="+address)
	check(t, w.start("call", "agentkit", "call", "-f", "dataflow.yml", "--sim", "agent.wipe", "text=<b>"))
	select {
	case text := <-shown:
		check(t, match(`approval needed\nowner wants agent.wipe .*&lt;b&gt;.*\nagentkit approve \w+`, text))
	case <-time.After(patience):
		t.Fatal("no notification came")
	}
}
