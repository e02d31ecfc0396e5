package bus_test

import (
	"encoding/binary"
	"encoding/hex"
	"io"
	"net"
	"sync"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// forgedBoot is the boot of the sender that a forger plays.
const forgedBoot = 1

// forger plays the sender by hand, and sends frames exactly as they are given.
// It is written from the protocol, and shares no code with the real one.
type forger struct {
	rig  *rig
	conn *nats.Conn
	pool *shm.Pool
	// socket is set on a direct edge.
	socket net.Conn
}

// forger joins the receiver "rx", which must be there.
func (r *rig) forger() *forger {
	r.Helper()
	f := &forger{rig: r, conn: r.raw(broker.Subjects.CoreRights()), pool: shm.NewPool(func() shm.Progress { return shm.Progress{} })}
	r.Cleanup(f.pool.Close)
	if r.transport.direct {
		f.socket = r.callDirect(r.directKey())
		r.await("the input takes the call", func() bool { return r.receivers[0].report().GetDirect() })
		var echoing sync.WaitGroup
		r.Cleanup(func() { _ = f.socket.Close(); echoing.Wait() })
		echoing.Go(func() {
			for record, err := readRecord(f.socket); err == nil; record, err = readRecord(f.socket) {
				if len(record) == 0 {
					_, _ = f.socket.Write(asRecord(nil)) // a broken socket ends the reading too
				}
			}
		})
	}
	return f
}

// numbered is the frame that a sender makes of its nth message.
func (f *forger) numbered(n int) *pb.Envelope {
	v := f.rig.message(n)
	frame := &pb.Envelope{Boot: forgedBoot, Sequence: uint64(n), Encoding: v.Encoding, Payload: v.Data}
	if f.rig.transport.shares() {
		buffer := f.pool.Take(len(v.Data))
		copy(buffer.Data, v.Data)
		frame.Payload, frame.Chunk, frame.Shared = nil, &pb.Chunk{Total: uint64(len(v.Data))}, buffer.Descriptor()
		f.pool.Put(buffer, uint64(n))
	}
	return frame
}

func (f *forger) sendNumbers(numbers ...int) {
	f.rig.Helper()
	var frames []*pb.Envelope
	for _, n := range numbers {
		frames = append(frames, f.numbered(n))
	}
	f.send(frames...)
}

// send returns once the server or the socket has the frames.
func (f *forger) send(frames ...*pb.Envelope) {
	r := f.rig
	r.Helper()
	subject := broker.Subjects.Output("tx", "out")
	if r.transport.remote {
		subject = broker.Subjects.Wire("tx", "out", "rx", "in")
	}
	for _, frame := range frames {
		if f.socket != nil {
			r.write(f.socket, asRecord(r.marshal(frame)))
		} else {
			r.must(f.conn.Publish(subject, r.marshal(frame)))
		}
	}
	r.must(f.conn.FlushWithContext(r.ctx))
}

func (r *rig) marshal(m proto.Message) []byte {
	r.Helper()
	data, err := proto.Marshal(m)
	r.must(err)
	return data
}

func (r *rig) write(to io.Writer, data []byte) {
	r.Helper()
	_, err := to.Write(data)
	r.must(err)
}

// directKey asks the receiver "rx" for its offer of a socket.
func (r *rig) directKey() []byte {
	r.Helper()
	conn := r.raw(broker.Subjects.NodeRights(&pb.Setup{Id: "tx"}))
	answers, err := conn.SubscribeSync(broker.Subjects.Feedback("tx", "out", "rx"))
	r.must(err)
	r.must(conn.Publish(broker.Subjects.Output("tx", "out"), r.marshal(&pb.Envelope{Boot: forgedBoot, Probe: true})))
	answer, err := answers.NextMsgWithContext(r.ctx)
	r.must(err)
	feedback := new(pb.Feedback)
	r.must(proto.Unmarshal(answer.Data, feedback))
	if len(feedback.GetDirectKey()) != 32 {
		r.Fatalf("%v offers no socket", feedback)
	}
	return feedback.GetDirectKey()
}

func socketName(key []byte) string { return "@agentkit-" + hex.EncodeToString(key[:16]) }

// dialDirect connects to the socket that one of this test's inputs has offered.
func (r *rig) dialDirect(key []byte) net.Conn {
	r.Helper()
	socket, err := net.Dial("unix", socketName(key))
	r.must(err)
	r.Cleanup(func() { _ = socket.Close() })
	deadline, _ := r.ctx.Deadline()
	r.must(socket.SetDeadline(deadline))
	return socket
}

func hello(key []byte) []byte {
	return asRecord(binary.LittleEndian.AppendUint64(append([]byte(nil), key[16:]...), forgedBoot))
}

// callDirect connects, and shows the key.
func (r *rig) callDirect(key []byte) net.Conn {
	r.Helper()
	socket := r.dialDirect(key)
	r.write(socket, hello(key))
	return socket
}

func asRecord(data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...)
}

func readRecord(from io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(from, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	record := make([]byte, size)
	_, err := io.ReadFull(from, record)
	return record, err
}
