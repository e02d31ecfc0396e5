package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agentkit/bridges/android/link"
)

// mockServer stands in for what a real server says only with USB or a real phone. Its answers are raw bytes.
func mockServer(t *testing.T, answer func(request string) string) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		all.Wait()
	})
	all.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			all.Go(func() {
				defer func() { _ = socket.Close() }()
				for reply := "OKAY"; reply == "OKAY"; {
					request, err := (&conn{Conn: socket}).text()
					if err != nil {
						return
					}
					reply = answer(request)
					_, _ = io.WriteString(socket, reply)
				}
			})
		}
	})
	s, err := NewServer(Options{Address: listener.Addr().String(), Program: "no-such-adb"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func okay(text string) string { return fmt.Sprintf("OKAY%04x%s", len(text), text) }
func fail(text string) string { return fmt.Sprintf("FAIL%04x%s", len(text), text) }

func TestWhereTheServerIs(t *testing.T) {
	for _, c := range []struct{ option, socket, host, port, want string }{
		{want: "127.0.0.1:5037"},
		{port: "5038", want: "127.0.0.1:5038"},
		{host: "::1", port: "5038", want: "[::1]:5038"},
		{socket: "tcp:5039", port: "5038", want: "127.0.0.1:5039"},
		{socket: "tcp:rig.example:5039", want: "rig.example:5039"},
		{socket: "localfilesystem:/run/adb", want: "/run/adb"},
		{option: "localhost:5040", socket: "tcp:5039", want: "localhost:5040"},
		{option: "5040", want: `the adb server's address is "5040"`},
		{port: "70000", want: "the address in ANDROID_ADB_SERVER_ADDRESS and ANDROID_ADB_SERVER_PORT"},
		{socket: "tcp:", want: "ADB_SERVER_SOCKET is"},
		{socket: "vsock:1:2", want: "ADB_SERVER_SOCKET is"},
	} {
		t.Setenv("ADB_SERVER_SOCKET", c.socket)
		t.Setenv("ANDROID_ADB_SERVER_ADDRESS", c.host)
		t.Setenv("ANDROID_ADB_SERVER_PORT", c.port)
		if s, err := NewServer(Options{Address: c.option}); err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		} else if err == nil && s.Address() != c.want {
			t.Errorf("%+v: got %s", c, s.Address())
		}
	}
}

func TestAPhonesAddress(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"192.0.2.1": "192.0.2.1:5555", "phone.example:41000": "phone.example:41000", "::1": "[::1]:5555", "[::1]": "[::1]:5555", "[::1]:7": "[::1]:7",
		"": "", ":5555": "", "a:0": "", "a:65536": "", "a:b": "", "a b": "", "a\n:1": "", "emu:5554": "", "usb:1": "", "localfilesystem:/a": "",
	} {
		if got, err := withPort(address); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", address, got, err)
		}
	}
}

func TestPair(t *testing.T) {
	t.Parallel()
	const address, request = "127.0.0.1:37000", "host:pair:482913:127.0.0.1:37000"
	for _, c := range []struct{ address, code, answer, want string }{
		{address, "482913", okay("Successfully paired to 127.0.0.1:37000 [guid=adb-R58M123-WbpIT6]"), "<nil>"},
		{address, "482913", okay("Failed: Wrong password or connection was dropped."), "Wrong password"},
		{address, "482913", "OKAY" + fail("Failed: Wrong password or connection was dropped."), "Wrong password"},
		{address, "482913", okay("Failed: Successfully paired but server returned unknown response=1"), "failed"},
		{address, "482913", fail("unknown host service 'pair:482913:127.0.0.1:37000'"), "install adb 30 or later"},
		{address, "48291", "", "six digits"},
		{address, "48:913", "", "six digits"},
		{"127.0.0.1", "482913", "", "is not HOST:PORT"},
	} {
		err := mockServer(t, func(got string) string {
			if got != request || c.answer == "" {
				t.Errorf("the server got %q", got)
			}
			return c.answer
		}).Pair(t.Context(), c.address, c.code)
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, c.code) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestStatesOfUSBPhones(t *testing.T) {
	t.Parallel()
	// With one such phone listed, the server gives this reason for every serial that it does not find.
	s := mockServer(t, func(request string) string {
		if request == "host:devices-l" {
			return okay(listing)
		}
		return fail("insufficient permissions for device")
	})
	for serial, want := range map[string]string{
		"0A1B2C3D": "join the group plugdev", "ZY22": "Allow USB debugging", "HT7A1": "offline: plug it in again",
		"RECOV1": "in recovery mode: start Android", "ABSENT": "ABSENT is not connected",
	} {
		if _, err := link.Capture(t.Context(), s.Link(serial), "true"); !link.IsUnreachable(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", serial, err)
		}
	}
}

func TestAPhoneThatIsStillAuthorizingIsWaitedFor(t *testing.T) {
	t.Parallel()
	var looks, asked atomic.Int32
	l := mockServer(t, func(request string) string {
		switch {
		case request == "host:devices-l" && looks.Add(1) < 2:
			return okay("R58M123 authorizing usb:1-4\n")
		case request == "host:devices-l":
			return okay("R58M123 device usb:1-4\n")
		case request == "host:transport:R58M123" && looks.Load() < 2:
			return fail("device still authorizing")
		case request == "host:transport:R58M123":
			return "OKAY"
		case request == "host-serial:R58M123:features":
			asked.Add(1)
			return okay("cmd,shell_v2")
		case request == "shell,v2,raw: -x":
			return "OKAY\x03\x01\x00\x00\x00\x7f"
		}
		return fail("unexpected")
	}).Link("R58M123")
	for range 3 {
		if out, err := link.Capture(t.Context(), l, "-x"); err != nil || out.Status != 127 || asked.Load() != 1 {
			t.Errorf("status %d, %v; the features were asked for %d times", out.Status, err, asked.Load())
		}
	}
}

func TestConnectingBesideAnotherProgram(t *testing.T) {
	t.Parallel()
	// The other's connection is not listed at first, and then as offline until its handshake ends.
	var connects, looks atomic.Int32
	err := mockServer(t, func(request string) string {
		switch {
		case request == "host:connect:127.0.0.1:5555":
			connects.Add(1)
			return okay("already connected to 127.0.0.1:5555")
		case connects.Load() < 2:
			return okay("")
		case looks.Add(1) == 1:
			return okay("127.0.0.1:5555 offline\n")
		}
		return okay("127.0.0.1:5555 device\n")
	}).Connect(t.Context(), "127.0.0.1")
	if err != nil {
		t.Error(err)
	}
}

func TestAServerThatMisbehaves(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{
		"HTTP/1.1 400 Bad Request": "another program", "OKAYzzzz": "another program", "OKAY0010short": "connection was lost", "": "connection was lost",
		fail("no\x1b[2J\nway"): "adb: no [2J way",
	} {
		if _, err := mockServer(t, func(string) string { return answer }).Devices(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", answer, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	silent := mockServer(t, func(string) string {
		cancel()
		<-t.Context().Done()
		return ""
	})
	if _, err := link.Capture(ctx, silent.Link("R58M123"), "true"); !errors.Is(err, context.Canceled) || !link.IsUnreachable(err) {
		t.Errorf("a silent server: %v", err)
	}
}
