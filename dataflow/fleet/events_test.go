package fleet

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

var twoBoards = &graph.Flow{Nodes: []*graph.Node{{ID: "own", Machine: "pi"}, {ID: "other", Machine: "two"}}}

func TestABoardIsBelievedOnlyAboutItself(t *testing.T) {
	for _, c := range []struct {
		said *pb.Event
		want *pb.Event
	}{
		{&pb.Event{Type: "node_failed", Node: "own", Machine: "two", Run: "r", Message: "\x1b[2J"}, &pb.Event{Type: "node_failed", Node: "own", Machine: "pi", Message: " [2J"}},
		{&pb.Event{Type: "halted", Message: "two is halted"}, &pb.Event{Type: "halted", Machine: "pi", Message: `machine "pi" was halted there`}},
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

func TestAFloodOfEventsIsCut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit, flood := rate.NewLimiter(eventRate, maxEvents), make([][]byte, 10*maxEvents)
		first, second := len(allowed(flood, limit)), len(allowed(flood, limit))
		<-time.After(time.Second)
		if later := len(allowed(flood, limit)); first != maxEvents || second != 0 || later != eventRate {
			t.Errorf("the hub takes %d events, then %d, and a second later %d", first, second, later)
		}
	})
}

func TestNoTextOfABoardWorksTheTerminal(t *testing.T) {
	const text = "\x1b[2J\u009b2J\u202e"
	s := &session{hub: &Hub{run: "run"}, machine: &machine{part: share{empty: true}}}
	s.note(state{
		News:  &News{Problem: text, Stranded: text, HaltError: text, StopError: text},
		Facts: &supervisor.Facts{Nodes: []supervisor.NodeFacts{{Problem: text, Unconfirmed: text}}},
	}, true)
	if taken := fmt.Sprint(s.machine.news, s.facts); strings.Count(taken, " [2J 2J ") != 6 {
		t.Errorf("the hub takes %q", taken)
	}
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
