package bus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// maxPartial bounds the half-received messages that one subscription keeps.
const maxPartial = 16

// Post sends one message outside any stream, with no flow control.
func (c *Conn) Post(subject string, message any) error {
	v, err := value.Of(message)
	if err != nil {
		return err
	}
	return c.post(subject, &pb.Envelope{Sequence: c.posted.Add(1)}, v)
}

// Inject sends v on a node's output in that node's stead, outside its sequence.
func (c *Conn) Inject(node, output string, v value.Value, epoch uint64, beacons []*pb.Beacon) error {
	now := time.Now().UnixNano()
	for _, subject := range []string{c.Output(node, output), c.Injected(node, output)} {
		e := &pb.Envelope{Source: node + "/" + output, TimeUnixNano: now, Epoch: epoch, Beacons: beacons}
		if err := c.post(subject, e, v); err != nil {
			return err
		}
	}
	return nil
}

func (c *Conn) post(subject string, e *pb.Envelope, v value.Value) error {
	if err := checkSize("a message", len(v.Data), MaxPost); err != nil {
		return err
	}
	e.Boot, e.Type, e.Encoding, e.Payload = c.boot, v.Type, v.Encoding, v.Data
	for frame := range frames(e) {
		if err := c.publish(subject, frame); err != nil {
			return err
		}
	}
	return nil
}

// Listen calls handle, in order, with each message of type M posted to subject,
// and with the node or client that the subject belongs to.
func Listen[M any](c *Conn, subject string, handle func(party string, m M)) error {
	return c.watch(context.Background(), subject, MaxPost, nil, func(subject string, e *pb.Envelope) {
		if m, err := value.Unmarshal[M](value.In(e)); err == nil && !e.GetProbe() {
			handle(Party(subject), m)
		}
	})
}

// watch joins the frames on subject into messages. It hands probes on as they are.
// If resolve is not nil, it sees each other frame first, and says whether to go on with it.
func (c *Conn) watch(ctx context.Context, subject string, limit int, resolve func(*pb.Envelope) bool, handle func(subject string, e *pb.Envelope)) error {
	type origin struct {
		subject        string
		boot, sequence uint64
	}
	partial := map[origin]assembler{}
	return c.subscribeWhile(ctx, subject, func(m *nats.Msg) {
		frame := new(pb.Envelope)
		if proto.Unmarshal(m.Data, frame) != nil {
			return
		}
		if frame.GetProbe() {
			handle(m.Subject, frame)
			return
		}
		if resolve != nil && !resolve(frame) {
			return
		}
		from := origin{m.Subject, frame.GetBoot(), frame.GetSequence()}
		parts := partial[from]
		delete(partial, from)
		if whole := parts.add(frame, limit); whole != nil {
			handle(m.Subject, whole)
		} else if parts.first != nil {
			if len(partial) >= maxPartial {
				clear(partial) // what piles up here was cut short, and will never complete
			}
			partial[from] = parts
		}
	})
}
