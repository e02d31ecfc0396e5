package mqtt

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
)

func (h *home) addSwitch(name string, c entityConfig) error {
	b, topic := h.bridge, h.topic(name, "set")
	if err := b.take("home_assistant", "output "+name); err != nil {
		return err
	}
	out := node.Output[bool](b.d, name, fmt.Sprintf("The commands for the switch %s from Home Assistant.", name))
	b.reserved[topic] = "home_assistant"
	t := &toggle{}
	b.listen(name, topic, false, func(ctx context.Context, m mqtt.Message) error {
		payload := string(m.Payload)
		if payload == "" {
			return nil // this is how a retained message is cleared
		}
		if payload != payloadOn && payload != payloadOff {
			return errors.New("the payload is neither ON nor OFF")
		}
		for _, on := range t.commands(payload == payloadOn) {
			if err := out.Send(ctx, on); err != nil {
				return err
			}
		}
		return nil
	})
	return addEntity(h, "switch", name, name+"_state", sensorConfig{entityConfig: c}, spellBool, t.see)
}

// toggle lets a switch be switched on again after max_on has ended its on-time. The actuator
// then waits for its wire to say off, which Home Assistant, showing off already, never would.
type toggle struct {
	mu             sync.Mutex
	command, state bool
	// lapsed means that the state followed the command, and has since left it.
	lapsed bool
}

func (t *toggle) see(state bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lapsed = state != t.command && (t.lapsed || t.state == t.command)
	t.state = state
}

// commands returns what to send for a command: a lapsed one is withdrawn before it is given again.
func (t *toggle) commands(on bool) []bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	again := t.lapsed && on == t.command
	t.command, t.lapsed = on, false
	if again {
		return []bool{!on, on}
	}
	return []bool{on}
}
