package serial_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/devices/serial/serialtest"
	"agentkit/nodes/serial"
)

type values = map[string]any

// start runs the node on a pty.
func start(t *testing.T, config values) (*nodetest.Node, *serialtest.Device) {
	t.Helper()
	t.Parallel()
	path := filepath.Join(t.TempDir(), "tty")
	device := serialtest.Plug(t, path)
	config["port"] = path
	return nodetest.Start(t, serial.Kind, nodetest.Setup{Config: config, Real: true}), device
}

func wantLines(t *testing.T, n *nodetest.Node, lines ...string) {
	t.Helper()
	for _, want := range lines {
		if got := nodetest.Next[string](n, "line"); got != want {
			t.Fatalf("got the line %.40q, want %.40q", got, want)
		}
	}
}

func wantError(t *testing.T, n *nodetest.Node, action string, params values, class node.Class, text string) {
	t.Helper()
	if _, err := nodetest.Call[values](n, action, params); node.ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		t.Errorf("%s %.40v: got %v (%s), want %q (%s)", action, params, err, node.ClassOf(err), text, class)
	}
}

func awaitLog(t *testing.T, n *nodetest.Node, text string, times int) {
	t.Helper()
	for began := time.Now(); strings.Count(n.Logs(), text) < times; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatalf("the log does not say %q %d times", text, times)
		}
	}
}

func TestLinesBothWays(t *testing.T) {
	n, device := start(t, values{"line_ending": "crlf"})
	device.Say("one\r\ntwo\n\n温度 \xff\n")
	wantLines(t, n, "one", "two", "温度 \uFFFD")
	awaitLog(t, n, "not UTF-8", 1)

	for _, v := range []any{"LED ON", 21.5, true, values{"a": "<b>"}} {
		n.Send("write", v)
	}
	device.Expect("LED ON\r\n21.5\r\ntrue\r\n{\"a\":\"<b>\"}\r\n")
	n.Send("write", "a\nERASE")
	awaitLog(t, n, "holds a line break", 1)
	if _, err := nodetest.Call[values](n, "write", values{"line": "last"}); err != nil {
		t.Fatal(err)
	}
	device.Expect("last\r\n")
}

func TestAnEndlessLineIsCutAndTheStreamRecovers(t *testing.T) {
	n, device := start(t, values{})
	device.Say(strings.Repeat("x", 1<<20))
	wantLines(t, n, strings.Repeat("x", 4096))
	device.Say("\nnext\n")
	wantLines(t, n, "next")
	awaitLog(t, n, "cut at 4096 bytes", 1)
}

func TestRequestsAndALateReply(t *testing.T) {
	n, device := start(t, values{})
	go func() {
		device.Expect("T?\n")
		device.Say("T?\r\nchatter\r\nT=21\r\n")
		device.Expect("slow\n")
		time.Sleep(500 * time.Millisecond)
		device.Say("late\n")
		device.Expect("next\n")
		device.Say("fresh\n")
	}()
	if got, err := nodetest.Call[values](n, "request", values{"line": "T?", "match": "^T=", "timeout": "20s"}); got["line"] != "T=21" {
		t.Errorf("got %v, %v", got, err)
	}
	wantError(t, n, "request", values{"line": "slow", "timeout": "10ms"}, node.Unknown, "no reply within 10ms")
	if got, err := nodetest.Call[values](n, "request", values{"line": "next", "timeout": "20s"}); got["line"] != "fresh" {
		t.Errorf("got %v, %v", got, err)
	}
	wantLines(t, n, "T?", "chatter", "T=21", "late", "fresh")
}

func TestBadCommandsAreInvalid(t *testing.T) {
	n, _ := start(t, values{})
	wantError(t, n, "write", values{"line": "a\rb"}, node.Invalid, "line break")
	wantError(t, n, "write", values{"line": strings.Repeat("x", 3000)}, node.Invalid, "at 9600 baud")
	wantError(t, n, "write", values{"line": strings.Repeat("x", 5000)}, node.Invalid, "4096")
	wantError(t, n, "request", values{"line": "a", "match": "("}, node.Invalid, "match")
	wantError(t, n, "request", values{"line": "a", "timeout": "2m"}, node.Invalid, "at most 1m")
}

func TestBytes(t *testing.T) {
	n, device := start(t, values{"mode": "bytes", "safe": "0xa0 0x00"})
	device.Expect("\xa0\x00")
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	n.Send("write", all)
	device.Expect(string(all))
	device.Say(string(all))
	var got []byte
	for len(got) < len(all) {
		got = append(got, nodetest.Next[[]byte](n, "bytes")...)
	}
	if !bytes.Equal(got, all) {
		t.Errorf("got % x", got)
	}
	go func() {
		device.Expect("\xff\x01")
		device.Say("\x86\x0a\x0d")
	}()
	reply, err := nodetest.Call[map[string][]int](n, "request", values{"bytes": "0xff,1", "length": 3, "timeout": "20s"})
	if !slices.Equal(reply["bytes"], []int{0x86, 10, 13}) {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestAbsentAtStartAndUnplugged(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "tty")
	n := nodetest.Start(t, serial.Kind, nodetest.Setup{Config: values{"port": path}, Real: true})
	wantError(t, n, "request", values{"line": "a"}, node.Transient, "plug the device in")
	for round := 1; round <= 2; round++ {
		device := serialtest.Plug(t, path)
		awaitLog(t, n, "is open", round)
		go func() {
			device.Expect("ping\n")
			device.Say("hello\nhalf a li")
		}()
		if got, err := nodetest.Call[values](n, "request", values{"line": "ping", "timeout": "20s"}); got["line"] != "hello" {
			t.Errorf("got %v, %v", got, err)
		}
		wantLines(t, n, "hello")
		device.Unplug()
		awaitLog(t, n, "was unplugged", round)
		wantError(t, n, "write", values{"line": "lost"}, node.Transient, "nothing was sent")
	}
	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "does not exist") > 3 {
		t.Errorf("got %v", err)
	}
}

func TestUnpluggingDuringARequestIsUnknown(t *testing.T) {
	n, device := start(t, values{})
	go func() {
		device.Expect("move\n")
		device.Unplug()
	}()
	wantError(t, n, "request", values{"line": "move", "timeout": "20s"}, node.Unknown, "serial port")
}

func TestADeviceThatTakesNothingDoesNotHangTheNode(t *testing.T) {
	n, _ := start(t, values{"baud": 1000000})
	var err error
	for i := 0; err == nil && i < 1000; i++ {
		_, err = nodetest.Call[values](n, "write", values{"line": strings.Repeat("x", 4000)})
	}
	if node.ClassOf(err) != node.Unknown || !strings.Contains(err.Error(), "not taking data") {
		t.Errorf("got %v", err)
	}
	if err := n.Stop(); err != nil {
		t.Error(err)
	}
}

func TestTheSafePayload(t *testing.T) {
	const safe = "M5\nSTOP\n"
	config := values{"safe": safe, "boot_time": "300ms"}
	began := time.Now()
	n, device := start(t, config)
	device.Expect(safe)
	if time.Since(began) < 300*time.Millisecond {
		t.Error("it was sent while the device booted")
	}
	n.Send("write", "GO")
	device.Expect("GO\n")
	n.Halt()
	device.Expect(safe)
	wantError(t, n, "write", values{"line": "REFUSED"}, node.Denied, "halted")
	n.Resume()

	device.Unplug()
	awaitLog(t, n, "may be at any value", 1)
	wantError(t, n, "write", values{"line": "LOST"}, node.Transient, "not carried out")
	began = time.Now()
	device = serialtest.Plug(t, config["port"].(string))
	device.Expect(safe)
	if time.Since(began) < 300*time.Millisecond {
		t.Error("after replugging, it was sent while the device booted")
	}
	if _, err := nodetest.Call[values](n, "write", values{"line": "GO"}); err != nil {
		t.Fatal(err)
	}
	if err := n.Stop(); err != nil {
		t.Error(err)
	}
	device.Expect("GO\n" + safe)
}

func TestConfigMistakes(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]values{
		"config.port":      {},
		"config.baud":      {"port": "p", "baud": 0},
		"config.boot_time": {"port": "p", "boot_time": "6s"},
		"is not a byte":    {"port": "p", "mode": "bytes", "safe": "STOP"},
		"at 300 baud":      {"port": "p", "baud": 300, "safe": "STOP EVERYTHING NOW"},
		"nothing to send":  {"port": "p", "safe": "\n"},
	} {
		if _, err := nodetest.Try(t, serial.Kind, nodetest.Setup{Config: config}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSimulatedPort(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, serial.Kind, nodetest.Setup{Config: values{"port": "absent"}})
	base := filepath.Join(n.SimDir, "serial", "serial")
	play := func(extension, text string) {
		if err := os.WriteFile(base+extension, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"one", "two"} {
		play(".in", line+"\n")
		wantLines(t, n, line)
	}
	for _, want := range []string{"pong", "again"} {
		play(".reply", want+"\n")
		if got, err := nodetest.Call[values](n, "request", values{"line": "ping", "timeout": "20s"}); got["line"] != want {
			t.Errorf("got %v, %v, want %s", got, err, want)
		}
	}
	play(".unplugged", "")
	awaitLog(t, n, "was unplugged", 1)
	wantError(t, n, "write", values{"line": "lost"}, node.Transient, "unplugged")
	if got, err := os.ReadFile(base + ".out"); string(got) != "ping\nping\n" {
		t.Errorf("the port sent %q, %v", got, err)
	}
}
