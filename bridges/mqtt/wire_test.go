package mqtt

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

const accepted = "\x20\x03\x00\x00\x00"

// These are the answers that Mosquitto 2 cannot be made to give.
func TestPeerThatIsNoGoodBroker(t *testing.T) {
	for answer, want := range map[string]string{
		"\x20\x02\x00\x01":                  "does not speak MQTT 5", // as MQTT 3.1.1 prescribes
		"\x20\x03\x00\x84\x00":              "does not speak MQTT 5",
		"\x20\x03\x00\x88\x00":              "Server unavailable (0x88)",
		"\x20\x07\x00\x00\x04\x15\x00\x01x": "enhanced authentication",
		"HTTP/1.1 400 Bad Request\r\n":      "is not MQTT",
		accepted + "\x30\xff\xff\xff\x7f":   "a packet of 268435455 bytes",
		accepted + "\xe0\x02\x8e\x00":       "took over its id",
		accepted + "\x30\x09\x00":           "silent for 2s",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close() //nolint:errcheck // the test is over
			go func() {
				if conn, err := listener.Accept(); err == nil {
					_, _ = packets.ReadPacket(conn)
					_, _ = io.WriteString(conn, answer)
					_, _ = io.Copy(io.Discard, conn)
					_ = conn.Close()
				}
			}()
			address, _ := ParseAddress("mqtt://" + listener.Addr().String())
			s, err := dial(t.Context(), Options{Broker: address, KeepAlive: time.Second})
			if err == nil {
				err = s.wait(t.Context())
			}
			if !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// What passes is what was sent, and paho's parser must bear it.
func FuzzReadPacket(f *testing.F) {
	f.Add([]byte(accepted + "\x30\x05\x00\x01a\x00b"))
	f.Add([]byte(accepted + "\x90\x04\x00\x01\x00\x00\xd0\x00"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		in := bufio.NewReader(bytes.NewReader(stream))
		for first := true; ; first = false {
			packet, err := readPacket(in, first)
			if err != nil {
				return
			}
			if len(packet) > len(stream) {
				t.Fatalf("%x gives %x", stream, packet)
			}
			_, _ = packets.ReadPacket(bytes.NewReader(packet))
		}
	})
}
