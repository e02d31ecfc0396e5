package fleet

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

var twoBoards = &graph.Flow{Nodes: []*graph.Node{{ID: "own", Machine: "pi"}, {ID: "other", Machine: "two"}}}

func TestABoardIsBelievedOnlyAboutItself(t *testing.T) {
	for _, c := range []struct {
		said *pb.Event
		want *pb.Event
	}{
		{&pb.Event{Type: "node_failed", Node: "own", Machine: "two", Run: "r", Message: "\x1b[2J"}, &pb.Event{Type: "node_failed", Node: "own", Machine: "pi", Message: " [2J"}},
		{&pb.Event{Type: "halted"}, &pb.Event{Type: "halted", Machine: "pi"}},
		{&pb.Event{Type: "node_failed", Node: "other"}, nil},
		{&pb.Event{Type: "node_failed", Node: "none"}, nil},
		{&pb.Event{Type: "approval_waiting", Node: "own"}, nil},
		{&pb.Event{Type: "run_ended", Verdict: "pass"}, nil},
		{&pb.Event{Type: "machine_lost", Machine: "two"}, nil},
	} {
		data, _ := proto.Marshal(c.said)
		if got := believe(data, "pi", twoBoards); !proto.Equal(got, c.want) {
			t.Errorf("%v gives %v, want %v", c.said, got, c.want)
		}
	}
}

func TestOnlyRecentEventsWaitForTheHub(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := new(Uplink)
		u.Emit(&pb.Event{Type: "halted"})
		<-time.After(eventLifetime + 1)
		if got := u.takeEvents(); len(got) != 0 {
			t.Errorf("%d old events are sent", len(got))
		}
		for range maxEvents {
			u.Emit(&pb.Event{Type: "halted"})
		}
		u.Emit(&pb.Event{Type: "resumed"})
		if got := u.takeEvents(); len(got) != maxEvents || believe(got[maxEvents-1], "pi", twoBoards).GetType() != "resumed" {
			t.Errorf("%d events wait, or the latest is not the last", len(got))
		}
	})
}

func FuzzEvent(f *testing.F) {
	data, _ := proto.Marshal(&pb.Event{Type: "node_failed", Node: "own", Message: "a\x1b"})
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		event := believe(data, "pi", twoBoards)
		text := event.GetMessage()
		if event != nil && (event.GetMachine() != "pi" || event.GetNode() == "other" || strings.ContainsAny(text, "\x1b\r\u009b") || !utf8.ValidString(text)) {
			t.Errorf("believed %v", event)
		}
	})
}
