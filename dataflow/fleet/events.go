package fleet

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxEvents bounds the events that wait for the hub.
	maxEvents = 256
	// eventRate is the most a second that the hub takes from one machine, after a burst of maxEvents.
	eventRate = 50
	// eventLifetime keeps an event from setting off a skill long after the fact.
	eventLifetime = 10 * time.Second
)

// The events that a board may send. The hub words those about the machine itself.
var (
	machineEvents = map[string]string{"halted": "machine %q was halted there", "resumed": "the halt of machine %q is lifted"}
	nodeEvents    = []string{"node_failed", "node_restarted", "node_finished", "input_timed_out", "input_recovered", "device_lost", "device_recovered"}
)

type queuedEvent struct {
	at   time.Time
	data []byte
}

// Emit passes an event on to the hub, if that is in reach soon. It never blocks.
func (u *Uplink) Emit(event *pb.Event) {
	event = proto.CloneOf(event)
	event.Message = inert(event.GetMessage())
	if data, err := proto.Marshal(event); err == nil {
		u.update(func() {
			u.events = append(u.events[max(0, len(u.events)+1-maxEvents):], queuedEvent{time.Now(), data})
		})
	}
}

func (u *Uplink) takeEvents() (events [][]byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, event := range u.events {
		if time.Since(event.at) <= eventLifetime {
			events = append(events, event.data)
		}
	}
	u.events = nil
	return events
}

// allowed returns the first of a machine's events, as many as cannot crowd out those of the others.
func allowed(events [][]byte, limit *rate.Limiter) [][]byte {
	for i := range events {
		if !limit.Allow() {
			return events[:i]
		}
	}
	return events
}

// believe returns the event that a machine has sent, or nil unless it is about that machine or a node of it.
func believe(data []byte, machine string, flow *graph.Flow) *pb.Event {
	said := new(pb.Event)
	if proto.Unmarshal(data, said) != nil {
		return nil
	}
	if wording, ok := machineEvents[said.GetType()]; ok && said.GetNode() == "" {
		return &pb.Event{Type: said.GetType(), Message: fmt.Sprintf(wording, machine), Machine: machine}
	}
	if node := flow.Node(said.GetNode()); node == nil || node.Machine != machine || !slices.Contains(nodeEvents, said.GetType()) {
		return nil
	}
	return &pb.Event{Type: said.GetType(), Node: said.GetNode(), Input: inert(said.GetInput()), Message: inert(said.GetMessage()), Machine: machine}
}
