package kernel

import (
	"bufio"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const withUSBSerial = `for m in usb-common usbcore xhci-hcd xhci-pci usbserial ftdi_sio; do insmod /modules/$m.ko; done`

// adapter is the far end of QEMU's FTDI adapter, which is plugged in while this is connected.
type adapter struct {
	guest
	net.Conn
	lines *bufio.Reader
}

func (g guest) plugAdapter(socket string) adapter {
	g.Helper()
	conn, err := net.Dial("unix", socket)
	if err != nil {
		g.Fatal(err)
	}
	g.Cleanup(func() { _ = conn.Close() })
	return adapter{g, conn, bufio.NewReader(conn)}
}

func (a adapter) say(text string) {
	a.Helper()
	if _, err := io.WriteString(a.Conn, text); err != nil {
		a.Fatal(err)
	}
}

func (a adapter) expect(line string) {
	a.Helper()
	_ = a.SetReadDeadline(time.Now().Add(patience))
	if got, err := a.lines.ReadString('\n'); got != line+"\n" {
		a.Fatalf("the adapter sent %q (%v), want %q", got, err, line)
	}
}

func TestSerialOverUSB(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "ftdi")
	g := bootWith(t, []string{
		"-chardev", "socket,id=ftdi,server=on,wait=off,path=" + socket, "-device", "qemu-xhci", "-device", "usb-serial,chardev=ftdi",
	}, withUSBSerial)
	f := g.start(`nodes: [{id: board, kind: serial, config: {port: /dev/ttyUSB0, baud: 57600, parity: even, safe: STOP}}]`)
	awaitOutput := func(text string, times int) {
		t.Helper()
		g.eventually(text, func() (any, bool) { out := f.output(); return out, strings.Count(out, text) >= times })
	}
	awaitOutput("it does not exist; plug the device in", 1)

	var device adapter
	// Each time it is ttyUSB0, which it would not be if the node held on to the old one.
	for round := 1; round <= 2; round++ {
		if round > 1 {
			_ = device.Close()
			awaitOutput("was unplugged", 1)
			g.wantFailure(f.tryAgentkit("call board.write line=LOST"), "transient")
		}
		device = g.plugAdapter(socket)
		device.expect("STOP")
		call := g.machine.Start(f.script("agentkit call board.request 'line=T?' match=T= timeout=1m"))
		device.expect("T?")
		device.say("\xff\x00noise\r\n" + strings.Repeat("x", 4200) + "\r\nT=21.5\r\n")
		if result := g.wait(call); !strings.Contains(result.Stdout, `{"line":"T=21.5"}`) {
			t.Fatalf("round %d: %s", round, result)
		}
	}
	if got := g.sh("stty -a -F /dev/ttyUSB0"); !strings.Contains(got, "speed 57600") || strings.Contains(got, "-parenb") {
		t.Errorf("the port is set to:\n%s", got)
	}

	f.awaitStatus("the node's pid", func(nodes []nodeStatus) bool {
		g.sh("kill -KILL " + strconv.Itoa(nodes[0].PID))
		return true
	})
	device.expect("STOP") // from the start that only makes it safe
	device.expect("STOP") // from the restart
	f.awaitRunning()
	f.agentkit("call board.write line=GO")
	device.expect("GO")
	f.interrupt()
	device.expect("STOP")
}
