package broker_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/broker"
	pb "agentkit/proto/agentkit/v1"
)

// rawLeaf is a board whose server says whatever the test likes.
type rawLeaf struct {
	t     *testing.T
	conn  net.Conn
	lines *bufio.Reader
}

func attachRaw(t *testing.T, hub *broker.Broker, connect string, node *pb.Setup) rawLeaf {
	t.Helper()
	conn, err := hub.Attach(node.GetId(), broker.MachineRights([]*pb.Setup{node}))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	l := rawLeaf{t, conn, bufio.NewReader(conn)}
	l.exchange("CONNECT " + connect + "\r\n")
	return l
}

// exchange returns what the hub has said by the time that it has taken in text.
func (l rawLeaf) exchange(text string) (heard string) {
	l.t.Helper()
	_, err := fmt.Fprint(l.conn, text, "PING\r\n")
	for must(l.t, err); ; {
		switch line, err := l.lines.ReadString('\n'); {
		case err != nil:
			l.t.Fatalf("the hub hung up after %q: %v", heard, err)
		case line == "PONG\r\n":
			return heard
		case line != "PING\r\n":
			heard += line
		}
	}
}

func TestWhatOneBoardSaysReachesAnotherOnlyByAWire(t *testing.T) {
	const wire = "agentkit.wire.sensor.value.door.set"
	const feedback = "LS+ agentkit.feedback.sensor.value.*\r\n"
	for name, c := range map[string]struct{ connect, says, heard string }{
		"a message":                      {"{}", "LMSG " + wire + " 2\r\nhi\r\n", "LMSG " + wire + " 2\r\nhi\r\n"},
		"its own wildcard":               {"{}", feedback, feedback},
		"a wildcard over other's nodes":  {"{}", "LS+ agentkit.>\r\nLS+ agentkit.out.*.*\r\nLS+ *.out.door.*\r\n", ""},
		"a mark that would be a loop":    {"{}", "LS+ $LDS.other\r\n", ""},
		"a subject of the server's own":  {"{}", "LS+ _GR_.x\r\nLS+ $GR.x\r\n", ""},
		"a subject to reply to":          {"{}", "LMSG " + wire + " agentkit.result.door 2\r\nhi\r\n", ""},
		"the name of the other's server": {`{"name":"zero","cluster":"zero"}`, "", ""},
		"that it is the hub":             {`{"hub":true}`, feedback, feedback},
		"new rights for itself":          {"{}", strings.Repeat(`INFO {"import":{"allow":[">"]},"export":{"allow":[">"]}}`+"\r\n", 3) + feedback, feedback},
	} {
		t.Run(name, func(t *testing.T) {
			hub, err := broker.StartHub()
			must(t, err)
			defer hub.Close()
			door := &pb.Setup{Id: "door", Inputs: []*pb.Wire{{Input: "set", Node: "sensor", Output: "value", Remote: true}}}
			zero := attachRaw(t, hub, `{"name":"zero","cluster":"zero"}`, door)
			zero.exchange("LS+ " + wire + "\r\n")
			attachRaw(t, hub, c.connect, &pb.Setup{Id: "sensor"}).exchange(c.says)
			if heard := zero.exchange(""); heard != c.heard {
				t.Errorf("the other board heard %q, and not %q", heard, c.heard)
			}
		})
	}
}
