package adbd

import (
	"bytes"
	"io"
	"net"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestAPacketIsReadBack(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := packet{
			command: rapid.StringMatching(`[A-Z]{4}`).Draw(t, "command"), data: append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "data")...),
			arg0: rapid.Uint32().Draw(t, "arg0"), arg1: rapid.Uint32().Draw(t, "arg1"),
		}
		encoded := want.encode()
		if got, err := readPacket(bytes.NewReader(encoded), maxPayload); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
		if _, err := readPacket(bytes.NewReader(encoded[:rapid.IntRange(0, len(encoded)-1).Draw(t, "cut")]), maxPayload); err == nil {
			t.Fatal("a part was read")
		}
	})
}

func FuzzPacket(f *testing.F) {
	f.Add(packet{command: "OPEN", arg0: 1, data: []byte("sync:\x00")}.encode())
	f.Add(append(syncMessage("DATA", 1), "aDONE\x00\x00\x00\x00"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := readPacket(bytes.NewReader(data), oldMaxPayload); err == nil && len(p.data) > oldMaxPayload {
			t.Errorf("read %d bytes", len(p.data))
		}
		_ = readStdin(bytes.NewReader(data), io.Discard)
		_, _ = io.Copy(io.Discard, &upload{from: bytes.NewReader(data)})
	})
}

// dial connects to a daemon with no phone behind it, so that any use of the phone fails the test.
func dial(t *testing.T, o Options) net.Conn {
	d, err := Listen(nil, o)
	if err != nil {
		t.Fatal(err)
	}
	socket, err := net.Dial("tcp", d.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = socket.Close()
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return socket
}

func TestAnUnauthorizedPhoneRunsNothing(t *testing.T) {
	t.Parallel()
	socket := dial(t, Options{Unauthorized: true})
	for _, p := range []packet{{command: "CNXN"}, {command: "AUTH", arg0: authSignature}} {
		_, _ = socket.Write(append(packet{command: "OPEN", arg0: 1, data: []byte("shell:true")}.encode(), p.encode()...))
		if reply, err := readPacket(socket, maxPayload); err != nil || reply.command != "AUTH" {
			t.Errorf("%s got %q, %v", p.command, reply.command, err)
		}
	}
}

func TestWhatIsNoPacketEndsTheConnection(t *testing.T) {
	t.Parallel()
	for _, data := range [][]byte{[]byte("GET / HTTP/1.1\r\nHost: phone\r\n\r\n"), packet{command: "CNXN", data: make([]byte, oldMaxPayload+1)}.encode()} {
		socket := dial(t, Options{})
		_, _ = socket.Write(data)
		if reply, _ := io.ReadAll(socket); len(reply) > 0 {
			t.Errorf("got %q", reply)
		}
	}
}
