package bus_test

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

var direct = []transport{overDirect, overDirectShared}

func TestNothingOfADirectEdgeCrossesTheBusUntilATapJoins(t *testing.T) {
	over(t, direct, func(r *rig) {
		// A lane has no use for the output's subject either.
		wire, farWire := lossless(4), remote(lossless(100))
		rx, far := r.receiver("rx", wire), r.far("far", farWire)
		tx := r.sender(to("rx", wire), to("far", farWire))
		tx.send(1, 1)
		rx.expect(1, 0)
		tx.LapseTaps()
		r.sync(tx.conn, rx, rx)
		out, feedback := r.spy(broker.Subjects.Output("tx", "out")), r.spy(broker.Subjects.Feedback("tx", "out", "rx"))
		cross := func(first, last int) {
			done := tx.start(first, last)
			for n := first; n <= last; n++ {
				rx.expect(n, 0)
			}
			r.must(<-done)
			r.sync(tx.conn, rx)
		}
		cross(2, 20)
		if frames, _ := out.take(); frames > 0 {
			r.Errorf("%d frames crossed the bus", frames)
		}

		tapped := r.tapInto()
		r.sync(tx.conn)
		for n := 21; n <= 25; n++ {
			if cross(n, n); r.numberIn(take(r, tapped)) != n {
				r.Fatalf("the tap missed message %d", n)
			}
		}
		if frames, _ := feedback.take(); frames > 0 {
			r.Errorf("feedback crossed the bus %d times", frames)
		}
		rx.expectCounts(25, 0)
		for n := 1; n <= 25; n++ {
			far.expect(n, 0)
		}
	})
}

func TestADirectEdgeGoesOnWithoutTheServer(t *testing.T) {
	over(t, direct, func(r *rig) {
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)
		r.broker.Close()
		done := tx.start(2, 50)
		for n := 2; n <= 50; n++ {
			rx.expect(n, 0)
		}
		r.must(<-done)
	})
}

func TestOneOutputServesEveryTransportAtOnce(t *testing.T) {
	over(t, direct, func(r *rig) {
		const count = 100
		wire, farWire := lossless(4), remote(lossless(4))
		receivers := []*receiver{r.receiver("direct", wire), r.listen("bus", wire, nil), r.far("far", farWire).receiver}
		done := r.sender(to("direct", wire), to("bus", wire), to("far", farWire)).start(1, count)
		for n := 1; n <= count; n++ {
			for _, rx := range receivers {
				rx.expect(n, 0)
			}
		}
		r.must(<-done)
		if onBus, far := receivers[1].report(), receivers[2].report(); onBus.GetDirect() || onBus.GetShared() != uint64(r.many(0, count)) || far.GetShared() > 0 {
			r.Errorf("got %v on the bus, and %v across the link", onBus, far)
		}
	})
}

// awaitHangUp returns what the other end wrote before it closed the socket.
func (r *rig) awaitHangUp(socket net.Conn) []byte {
	r.Helper()
	data, err := io.ReadAll(socket) // a reset is a hang-up too
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.Fatal("the socket was never closed")
	}
	return data
}

func TestACallerWithoutTheKeyIsTurnedAway(t *testing.T) {
	over(t, []transport{overDirect}, func(r *rig) {
		wire := lossless(4)
		rx := r.receiver("rx", wire)
		key, tx := r.directKey(), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)

		wrong := bytes.Clone(key)
		wrong[len(wrong)-1]++
		frame := asRecord(r.marshal(&pb.Envelope{Boot: forgedBoot, Sequence: 1, Payload: bytes.Repeat([]byte("9"), 40)}))
		silent := r.dialDirect(key)
		for _, greeting := range [][]byte{hello(wrong), asRecord(key), nil} {
			socket := r.dialDirect(key)
			r.write(socket, append(greeting, frame...))
			if answer := r.awaitHangUp(socket); len(answer) > 0 {
				r.Errorf("a stranger was told %q", answer)
			}
		}
		rx.expectTrouble("without the key")
		r.awaitHangUp(silent)

		tx.send(2, 2)
		if rx.expect(2, 0); !rx.report().GetDirect() || len(rx.troubles) > 0 {
			r.Errorf("got %v, and %d more warnings", rx.report(), len(rx.troubles))
		}
	})
}

func TestADamagedRecordPutsTheEdgeBackOnTheBus(t *testing.T) {
	for name, c := range map[string]struct {
		bytes   []byte
		trouble bool
	}{
		"not a frame": {asRecord([]byte{0xff, 0xff}), true},
		"too long":    {[]byte{0xff, 0xff, 0xff, 0xff}, true},
		// This is what a sender leaves that is killed while it writes.
		"cut short": {asRecord(make([]byte, 100))[:50], false},
	} {
		t.Run(name, func(t *testing.T) {
			over(t, direct, func(r *rig) {
				rx, tx := r.receiver("rx", lossless(4)), r.forger()
				tx.sendNumbers(1)
				rx.expect(1, 0)
				if r.write(tx.socket, c.bytes); c.trouble {
					rx.expectTrouble("is back on the bus: a record on its socket is damaged")
				} else {
					r.must(tx.socket.Close())
				}
				r.await("the input has hung up", func() bool { return !rx.report().GetDirect() })
				r.forge(tx.numbered(3))
				rx.expect(3, 1)
				rx.expectCounts(2, 1)
			})
		})
	}
}

func TestASenderLeavesASocketThatTalksNonsense(t *testing.T) {
	needLinux(t)
	over(t, []transport{overBus}, func(r *rig) {
		key := make([]byte, 32)
		_, _ = rand.Read(key) // never fails
		listener, err := net.Listen("unix", socketName(key))
		r.must(err)
		defer func() { _ = listener.Close() }()
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)
		r.sync(rx, rx, tx.conn)

		offer := func(key []byte) {
			conn := r.raw(broker.Subjects.CoreRights())
			r.must(conn.Publish(broker.Subjects.Feedback("tx", "out", "rx"), r.marshal(&pb.Feedback{Input: "in", DirectKey: key})))
			r.must(conn.FlushWithContext(r.ctx))
		}
		offer(key[:5])
		offer(key)
		socket, err := listener.Accept()
		r.must(err)
		defer func() { _ = socket.Close() }()
		greeting, err := readRecord(socket)
		r.must(err)
		first, err := readRecord(socket)
		r.must(err)
		if probe := new(pb.Envelope); !bytes.HasPrefix(greeting, key[16:]) || proto.Unmarshal(first, probe) != nil || !probe.GetProbe() {
			r.Fatalf("the sender began with %x and %x", greeting, first)
		}
		r.write(socket, asRecord([]byte{0xff, 0xff}))
		r.awaitHangUp(socket)
		tx.send(2, 2)
		rx.expect(2, 0)
	})
}

// checkRecords feeds a stream to the splitter in pieces of one size, and compares that with reading it whole.
func checkRecords(t rapid.TB, stream []byte, piece int) {
	var got, want [][]byte
	wantOK := true
	for whole := bytes.NewReader(stream); whole.Len() >= 4; {
		if wantOK = binary.LittleEndian.Uint32(stream[len(stream)-whole.Len():]) <= 256<<10; !wantOK {
			break
		}
		if record, err := readRecord(whole); err == nil {
			want = append(want, record)
		}
	}
	var rest []byte
	ok := true
	for more := range slices.Chunk(stream, piece) {
		if rest, ok = bus.EachRecord(slices.Concat(rest, more), func(record []byte) bool { got = append(got, record); return true }); !ok {
			break
		}
	}
	if ok != wantOK || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("%x in pieces of %d: got %x, %v; want %x, %v", stream, piece, got, ok, want, wantOK)
	}
}

func TestRecordsDoNotDependOnHowTheyAreRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		for _, record := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "records") {
			stream = append(stream, asRecord(record)...)
		}
		checkRecords(t, append(stream, rapid.SliceOf(rapid.Byte()).Draw(t, "rubbish")...), rapid.IntRange(1, 40).Draw(t, "piece"))
	})
}

func FuzzRecords(f *testing.F) {
	for _, seed := range []string{"", "\x00\x00\x00\x00\x01\x00\x00\x00a", "\x01\x00\x04\x00", "\xff\xff\xff\xff"} {
		f.Add([]byte(seed), uint8(2))
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) { checkRecords(t, stream, int(piece)+1) })
}
