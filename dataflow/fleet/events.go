package fleet

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxEvents bounds the events that wait for the hub.
	maxEvents = 256
	// eventLifetime keeps an event from setting off a skill long after the fact.
	eventLifetime = 10 * time.Second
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

// believe returns the event that a machine has sent, or nil unless it is about that machine or a node of it.
func believe(data []byte, machine string, flow *graph.Flow) *pb.Event {
	said := new(pb.Event)
	if proto.Unmarshal(data, said) != nil {
		return nil
	}
	allowed := []string{"halted", "resumed"}
	if id := said.GetNode(); id != "" {
		if node := flow.Node(id); node == nil || node.Machine != machine {
			return nil
		}
		allowed = []string{"node_failed", "node_restarted", "node_finished", "input_timed_out", "input_recovered", "device_lost", "device_recovered"}
	}
	if !slices.Contains(allowed, said.GetType()) {
		return nil
	}
	return &pb.Event{Type: said.GetType(), Node: said.GetNode(), Input: inert(said.GetInput()), Message: inert(said.GetMessage()), Machine: machine}
}
