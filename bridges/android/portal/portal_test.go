package portal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
)

func phoneWith(t *testing.T, o simphone.Options) *simphone.Phone {
	phone := simphone.New(o)
	t.Cleanup(func() { _ = phone.Close() })
	return phone
}

func found(t *testing.T, l link.Link) *Client {
	t.Helper()
	c, err := Find(t.Context(), l)
	if c == nil || err != nil {
		t.Fatalf("no Portal: %v", err)
	}
	return c
}

func ran(phone *simphone.Phone, part string) bool {
	return slices.ContainsFunc(phone.Commands(), func(argv []string) bool { return strings.Contains(strings.Join(argv, " "), part) })
}

func TestEveryBuildIsReadOverHTTPOnlyWhereThatIsOn(t *testing.T) {
	t.Parallel()
	for build, pkg := range map[simphone.PortalBuild]string{simphone.OldPortal: oldPackage, simphone.NewPortal: newPackage} {
		for _, web := range []bool{false, true} {
			phone := phoneWith(t, simphone.Options{Portal: build, PortalHTTP: web})
			c := found(t, phone)
			state, err := c.State(t.Context())
			if err != nil || c.Package() != pkg || state.Package != "sim.launcher" || ran(phone, "state_full") == web || ran(phone, "insert") {
				t.Errorf("%s, HTTP %t: got %+v and %v, by %q", pkg, web, state, err, phone.Commands())
			}
			if labels, err := c.Labels(t.Context()); labels["sim.notes"] != "Notes" {
				t.Errorf("%s: got %v and %v", pkg, labels, err)
			}
			phone.SetAutomated(true) // which suspends the service; HTTP still says 200
			if _, err = c.State(t.Context()); !strings.Contains(fmt.Sprint(err), "not available") {
				t.Errorf("%s, HTTP %t: got %v", pkg, web, err)
			}
		}
	}
}

func TestABuildWithoutStateFullIsAskedForState(t *testing.T) {
	t.Parallel()
	phone := phoneWith(t, simphone.Options{Portal: simphone.OldPortal})
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		if last := &c.Argv[len(c.Argv)-1]; strings.HasSuffix(*last, "/state_full") {
			*last += "er"
		} else if strings.HasSuffix(*last, "/state") {
			*last += "_full"
		}
		return run()
	})
	if _, err := found(t, phone).State(t.Context()); err != nil {
		t.Error(err)
	}
}

// otherServer is a phone on which another app has the Portal's port.
type otherServer struct {
	link.Link
	answer string
	got    *bytes.Buffer
}

type cannedConn struct {
	net.Conn
	io.Reader
	io.Writer
}

func (c cannedConn) Read(p []byte) (int, error)  { return c.Reader.Read(p) }
func (c cannedConn) Write(p []byte) (int, error) { return c.Writer.Write(p) }
func (cannedConn) Close() error                  { return nil }

func (o otherServer) Dial(context.Context, int) (net.Conn, error) {
	return cannedConn{Reader: strings.NewReader(o.answer), Writer: o.got}, nil
}

func TestAnotherServerOnThePortGetsNoToken(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{"", "SSH-2.0\r\n", "HTTP/1.1 404 Not Found\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n{}"} {
		l := otherServer{phoneWith(t, simphone.Options{Portal: simphone.NewPortal}), answer, new(bytes.Buffer)}
		if _, err := found(t, l).State(t.Context()); err != nil || strings.Contains(l.got.String(), "Bearer") {
			t.Errorf("%q: got %v, and sent %q", answer, err, l.got)
		}
	}
}

func TestOnlyThePortalsOwnSocketIsAsked(t *testing.T) {
	t.Parallel()
	const (
		heading = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
		ours    = "   0: 00000000:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 10200 0 1\n"
		theirs  = "   1: 0100007F:1F90 00000000:0000 0A 00000000:00000000 00:00000000 00000000 10300 0 2\n"
		closing = "   2: 0100007F:1F90 0100007F:A000 06 00000000:00000000 03:00000100 00000000 0 0 0\n"
	)
	for sockets, web := range map[string]bool{ours + closing: true, theirs: false, ours + theirs: false, theirs + ours: false, "": false} {
		phone := phoneWith(t, simphone.Options{Portal: simphone.NewPortal, PortalHTTP: true})
		table := ours
		phone.Intercept(func(c *simphone.Call, run func() int) int {
			switch c.Argv[0] {
			case "cat":
				_, _ = io.WriteString(c.Stdout, heading+table)
			case "pm":
				_, _ = io.WriteString(c.Stdout, "package:"+newPackage+".twin uid:10300\npackage:"+newPackage+" uid:10200,1010200\n")
			default:
				return run()
			}
			return 0
		})
		c := found(t, phone)
		if _, err := c.State(t.Context()); err != nil || ran(phone, "state_full") {
			t.Fatalf("got %v, by %q", err, phone.Commands())
		}
		phone.Do(func() { table = sockets })
		if _, err := c.State(t.Context()); err != nil || ran(phone, "state_full") == web {
			t.Errorf("with %q: got %v, by %q", sockets, err, phone.Commands())
		}
	}
}

func TestEnableKeepsTheOtherServices(t *testing.T) {
	t.Parallel()
	const reader = "com.example.reader/com.example.reader.Main$Service"
	for build, want := range map[simphone.PortalBuild]string{simphone.OldPortal: oldPackage, simphone.NewPortal: newPackage} {
		phone := phoneWith(t, simphone.Options{Portal: build, PortalOff: true})
		phone.Intercept(func(c *simphone.Call, run func() int) int {
			if strings.HasPrefix(strings.Join(c.Argv, " "), "pm list") { // as with a work profile
				return c.Fail(255, "java.lang.SecurityException: Shell does not have permission to access user 150")
			}
			return run()
		})
		if _, err := link.Capture(t.Context(), phone, "settings", "put", "secure", servicesKey, reader); err != nil {
			t.Fatal(err)
		}
		if c, err := Find(t.Context(), phone); c != nil || err != nil {
			t.Fatalf("with its service off: got %v and %v", c, err)
		}
		for range 2 {
			if pkg, err := Enable(t.Context(), phone); pkg != want || err != nil {
				t.Fatalf("got %q and %v", pkg, err)
			}
		}
		if services, _ := enabledServices(t.Context(), phone); len(services) != 2 || services[0] != reader {
			t.Errorf("the services are %q", services)
		}
	}
}

func TestEnableChangesNothingThatItCannotRead(t *testing.T) {
	t.Parallel()
	if _, err := Enable(t.Context(), phoneWith(t, simphone.Options{})); !strings.Contains(fmt.Sprint(err), "is installed") {
		t.Errorf("with no Portal: %v", err)
	}
	phone := phoneWith(t, simphone.Options{Portal: simphone.NewPortal, PortalOff: true})
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		if c.Argv[0] != "settings" {
			return run()
		}
		_, _ = fmt.Fprintln(c.Stdout, "cmd: Can't find service: settings")
		return 0
	})
	if _, err := Enable(t.Context(), phone); err == nil || ran(phone, "settings put") {
		t.Errorf("got %v, by %q", err, phone.Commands())
	}
}

func TestAReplyIsReadUnderEitherKey(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text, key := rapid.StringN(1, -1, -1).Draw(t, "text"), rapid.SampledFrom([]string{"result", "data", "error", "message"}).Draw(t, "key")
		status := "success"
		if key == "error" || key == "message" {
			status = "error"
		}
		encoded, _ := json.Marshal(map[string]string{"status": status, key: text})
		answer, err := parseReply(append(encoded, "\r\n"...))
		if failure, failed := errors.AsType[*Failure](err); failed != (status == "error") || failed && failure.Message != text || !failed && answer.text() != text {
			t.Fatalf("%s: got %+v and %v", encoded, answer, err)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"status":"success","data":"pong"} more`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if answer, err := parseReply(text); err == nil && !json.Valid(answer.whole) {
			t.Errorf("got %q", answer.whole)
		}
	})
}
