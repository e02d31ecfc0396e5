package trigger

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// CoreEvents is the source of the core's own events.
const CoreEvents = "core/events"

// eventTypes are those of the messages of [CoreEvents].
var eventTypes = []string{
	"node_failed", "node_restarted", "node_finished", "input_timed_out", "input_recovered", "device_lost", "device_recovered",
	"machine_lost", "machine_connected", "reloaded", "halted", "resumed", "approval_waiting", "run_ended",
}

// condition compiles When. It returns nil if there is none.
func (s Spec) condition() (*expr.Program, error) {
	if s.When == "" {
		return nil, nil
	}
	var message *schema.Schema
	if s.Source == CoreEvents {
		message = value.NewCodec[*pb.Event]().Schema
	}
	return expr.CompileCondition(s.When, map[string]*schema.Schema{"event": message, "value": message})
}

// Warnings returns what is allowed but unlikely to be meant. Paths start inside the block.
func (s Spec) Warnings() (warnings []schema.Problem) {
	when, err := s.condition()
	if when == nil || err != nil || s.Source != CoreEvents {
		return nil
	}
	for _, name := range when.ComparedWith("event.type", "value.type") {
		if !slices.Contains(eventTypes, name) {
			message := fmt.Sprintf("no event has the type %.80q%s", name, suggest.Hint(name, eventTypes))
			warnings = append(warnings, schema.Problem{Path: []string{"when"}, Message: message})
		}
	}
	return warnings
}

// Filter picks the messages on which an event trigger fires. It is safe for
// concurrent use.
type Filter struct {
	when     *expr.Program
	cooldown time.Duration

	mu sync.Mutex
	// fired is read by the monotonic clock, so setting the time does not move a cool-down.
	fired time.Time
}

// NewFilter returns the filter of an event trigger.
func NewFilter(s Spec) (*Filter, error) {
	when, err := s.condition()
	return &Filter{when: when, cooldown: s.Cooldown}, err
}

// Offer calls start with the message's JSON view, if the cool-down is over and the
// condition holds. If start reports that a run began, so does a new cool-down.
func (f *Filter) Offer(message value.Value, start func(event any) bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.fired.IsZero() && time.Since(f.fired) < f.cooldown {
		return nil
	}
	event, err := message.View()
	if err != nil {
		return err
	}
	if f.when != nil {
		if holds, err := f.when.Test(map[string]any{"event": event, "value": event}); !holds {
			return err
		}
	}
	if start(event) {
		f.fired = time.Now()
	}
	return nil
}
