//go:build unix

package adb_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
)

func TestPhonesInTroubleDoNotHideTheOthers(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	attach := func(name string, locked bool) *adbd.Daemon {
		return server.Attach(t, &namedPhone{name: name}, adbd.Options{Model: "Phone " + name, Unauthorized: locked})
	}
	a, b, gone, asking := attach("a", false), attach("b", false), attach("gone", false), attach("asking", true)
	gone.Unplug()

	client := server.Client()
	devices, err := client.Devices(t.Context())
	must(t, err)
	for _, want := range []adb.Device{
		{Serial: a.Address(), State: adb.Ready, Model: "Phone_a"},
		{Serial: b.Address(), State: adb.Ready, Model: "Phone_b"},
		{Serial: gone.Address(), State: adb.Offline, Model: "Phone_gone"},
		{Serial: asking.Address(), State: adb.Unauthorized},
	} {
		if !slices.Contains(devices, want) || (want.Advice() == "") != (want.State == adb.Ready) {
			t.Errorf("want %+v, with advice unless it is ready, in %+v", want, devices)
		}
	}
	wantUnreachable(t, client.Link(""), "4 phones", "serial", a.Address()+" (Phone_a)", gone.Address()+" (offline)")
	wantUnreachable(t, client.Link("R58M123"), "R58M123 is not connected", "plug it in", b.Address())

	var all sync.WaitGroup
	for range 5 {
		all.Go(func() { wantAnswer(t, client.Link(a.Address()), "a") })
		all.Go(func() { wantAnswer(t, client.Link(b.Address()), "b") })
		all.Go(func() { wantUnreachable(t, client.Link(asking.Address()), "unauthorized", "Allow USB debugging") })
	}
	wantUnreachable(t, client.Link(gone.Address()), gone.Address(), "on this network")
	all.Wait()

	wantError(t, client.Connect(t.Context(), asking.Address()), "unauthorized")
	asking.Authorize()
	wantAnswer(t, client.Link(asking.Address()), "asking")
}

func TestTheOnlyPhoneStaysTheChosenOne(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	l := server.Client().Link("")
	wantUnreachable(t, l, "no phone is connected", "agentkit devices connect")

	first := server.Attach(t, &namedPhone{name: "first"}, adbd.Options{})
	if wantAnswer(t, l, "first"); l.Serial() != first.Address() {
		t.Errorf("its serial is %q", l.Serial())
	}
	server.Attach(t, &namedPhone{name: "second"}, adbd.Options{})
	wantAnswer(t, l, "first")
	first.Unplug()
	wantUnreachable(t, server.Client().Link(""), "2 phones")
	for range 2 { // by the second time, the server lists only the other phone
		wantUnreachable(t, l, first.Address())
	}
}

func TestUnpluggedBeforeACommand(t *testing.T) {
	t.Parallel()
	server, phone := adbtest.Start(t), &namedPhone{name: "back"}
	daemon := server.Attach(t, phone, adbd.Options{})
	l := server.Client().Link(daemon.Address())
	wantAnswer(t, l, "back")

	daemon.Unplug()
	wantUnreachable(t, l, daemon.Address())
	_, dialled := l.Dial(t.Context(), 8080)
	for _, err := range []error{dialled, l.Pull(t.Context(), "/sdcard/a", io.Discard), l.Push(t.Context(), "/sdcard/a", 0o644, strings.NewReader(""))} {
		if !link.IsUnreachable(err) {
			t.Errorf("not Unreachable: %v", err)
		}
	}
	daemon.Plug()
	wantAnswer(t, l, "back")

	// With no command in between, the server still lists it, as offline.
	daemon.Unplug()
	daemon.Plug()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { wantAnswer(t, server.Client().Link(daemon.Address()), "back") })
	}
	if all.Wait(); phone.commands.Load() != 10 {
		t.Errorf("the phone got %d commands, want 10", phone.commands.Load())
	}
}

func TestACommandThatIsCutOffIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for _, cut := range []string{"phone", "server"} {
		for _, old := range []bool{false, true} {
			t.Run(fmt.Sprint(cut, " old=", old), func(t *testing.T) {
				t.Parallel()
				server, phone := adbtest.Start(t), &namedPhone{name: "tapped"}
				daemons, mended := make(chan *adbd.Daemon, 1), make(chan error, 1)
				// All is well again at once, so that a second try would succeed.
				phone.during = sync.OnceFunc(func() {
					if daemon := <-daemons; cut == "phone" {
						daemon.Unplug()
						daemon.Plug()
						mended <- nil
					} else {
						mended <- server.Restart(t.Context())
					}
				})
				daemon := server.Attach(t, phone, adbd.Options{NoShellV2: old})
				daemons <- daemon
				_, err := link.Capture(t.Context(), server.Client().Link(daemon.Address()), "input", "text", "typed")
				must(t, <-mended)
				wantError(t, err, daemon.Address(), "may have done")
				if link.IsUnreachable(err) || strings.Contains(err.Error(), "typed") || phone.commands.Load() != 1 {
					t.Errorf("the phone got %d commands; %v", phone.commands.Load(), err)
				}
			})
		}
	}
}

func TestATransferThatIsCutOffIsNoSuccess(t *testing.T) {
	t.Parallel()
	server, phone := adbtest.Start(t), newShellPhone(t)
	daemon := server.Attach(t, phone, adbd.Options{})
	l := server.Client().Link(daemon.Address())
	pulled := l.Pull(t.Context(), "/dev/zero", writerFunc(onceOnly(daemon.Unplug)))
	daemon.Plug()
	pushed := l.Push(t.Context(), "/data/local/tmp/file", 0o644, readerFunc(func([]byte) (int, error) {
		daemon.Unplug()
		return 0, io.EOF
	}))
	for _, err := range []error{pulled, pushed} {
		if wantError(t, err, "did not answer to the end"); link.IsUnreachable(err) {
			t.Errorf("Unreachable: %v", err)
		}
	}
}

func TestALinkOutlivesItsServer(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	server.Attach(t, &namedPhone{name: "here"}, adbd.Options{})
	l := server.Client().Link("")
	wantAnswer(t, l, "here")
	server.Kill()
	wantUnreachable(t, l, "no adb server runs at "+server.Address())
	must(t, server.Restart(t.Context()))
	wantAnswer(t, l, "here")
}

func TestConnectAndDisconnect(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	ctx, client := t.Context(), server.Client()
	daemon := server.Attach(t, &namedPhone{}, adbd.Options{})
	wantListed := func(want int) {
		t.Helper()
		if devices, err := client.Devices(ctx); err != nil || len(devices) != want {
			t.Errorf("got %v (%v), want %d phones", devices, err, want)
		}
	}
	must(t, client.Connect(ctx, daemon.Address()))
	wantError(t, client.Disconnect(ctx, ""), "HOST:PORT")
	wantListed(1)
	must(t, client.Disconnect(ctx, daemon.Address()))
	wantListed(0)
	wantError(t, client.Disconnect(ctx, daemon.Address()), "no such device")
	must(t, client.Connect(ctx, daemon.Address()))
	wantListed(1)
	daemon.Unplug()
	wantError(t, client.Connect(ctx, daemon.Address()), "refused", "pair it first")

	// No simulated phone pairs, so a server that is new enough can only fail to reach it.
	err := client.Pair(ctx, daemon.Address(), "482913")
	if wantError(t, err); !strings.Contains(err.Error(), "install adb 30 or later") {
		wantError(t, err, "Unable to start pairing client", "dialog open")
	}
}
