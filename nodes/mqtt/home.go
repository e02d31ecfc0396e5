package mqtt

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
)

// maxState is the longest state that Home Assistant stores.
const maxState = 255

// home keeps Home Assistant's picture of the device true. Unlike a command, a
// state still holds after a lost connection, so the latest of each is sent again.
type home struct {
	*homeConfig
	bridge   *bridge
	entities []*entity
	// forgotten is set when Home Assistant or the broker may have lost the announcements.
	forgotten atomic.Bool
	due       signal
	// sending keeps an older state from overtaking a newer one.
	sending sync.Mutex
}

type entity struct {
	announcement mqtt.Message
	stateTopic   string
	state        atomic.Pointer[string]
	// sent is the state that the broker has.
	sent *string
}

func (b *bridge) declareHome() {
	if b.HomeAssistant == nil {
		return
	}
	const key = "home_assistant"
	h := &home{homeConfig: b.HomeAssistant, bridge: b, due: newSignal()}
	if err := checkID(h.ID); err != nil {
		b.d.Reject(key, fmt.Errorf("id: %w", err))
	}
	if err := mqtt.CheckTopic(h.Prefix); err != nil {
		b.d.Reject(key, fmt.Errorf("prefix: %w", err))
	}
	b.d.Claim(fmt.Sprintf("Home Assistant device %s on %s", h.ID, b.broker))
	b.will = new(h.availability(payloadOffline))
	b.reserved[b.will.Topic] = key
	entries(b, key, h.Sensors, func(name string, c sensorConfig) error {
		return addEntity(h, "sensor", name, name, c, c.spell, nil)
	})
	entries(b, key, h.BinarySensors, func(name string, c entityConfig) error {
		return addEntity(h, "binary_sensor", name, name, sensorConfig{entityConfig: c}, spellBool, nil)
	})
	entries(b, key, h.Switches, h.addSwitch)

	announce := func() { h.forgotten.Store(true); h.due.raise() }
	b.onState = append(b.onState, func(up bool) {
		if up {
			announce()
		}
	})
	b.routes = append(b.routes, route{birthTopic, func(_ context.Context, m mqtt.Message) {
		if !m.Retain && string(m.Payload) == payloadOnline {
			announce()
		}
	}})
	b.flush = append(b.flush, h.update)
	b.attach = append(b.attach, func(ctx context.Context) {
		node.Go(ctx, func(ctx context.Context) error {
			for limiter := b.newLimiter(); limiter.Wait(ctx) == nil && h.due.wait(ctx); {
				h.update(ctx)
			}
			return nil
		})
	})
}

// addEntity declares the input that gives an entity its state. seen, if not nil, is told each value.
func addEntity[T any](h *home, component, key, input string, c sensorConfig, spell func(T) (string, error), seen func(T)) (err error) {
	b := h.bridge
	e := &entity{stateTopic: h.topic(key, "state")}
	if _, ok := b.reserved[e.stateTopic]; ok {
		return errors.New("another entity has this name; choose another")
	}
	if err := b.take("home_assistant", "input "+input); err != nil {
		return err
	}
	in := node.Input[T](b.d, input, fmt.Sprintf("The state of the %s %s in Home Assistant.", component, key))
	e.announcement, err = h.announcement(component, key, c)
	e.state.Store(new(payloadUnknown))
	h.entities = append(h.entities, e)
	b.reserved[e.stateTopic], b.reserved[e.announcement.Topic] = "home_assistant", "home_assistant"
	show := func(state string) { e.state.Store(&state); h.due.raise() }
	b.attach = append(b.attach, func(context.Context) {
		in.On(func(_ context.Context, v T) error {
			state, err := spell(v)
			if err != nil {
				in.Drop()
				show(payloadUnknown)
				return fmt.Errorf("input %q dropped a message: %w", input, err)
			}
			if seen != nil {
				seen(v)
			}
			show(state)
			return nil
		})
		in.OnLost(func(context.Context, bool) error { show(payloadUnknown); return nil })
	})
	return err
}

func (c sensorConfig) spell(v node.Value) (string, error) {
	text, err := encodeText(v)
	state := string(text)
	_, notNumber := strconv.ParseFloat(state, 64)
	switch {
	case err != nil || state == "":
		return payloadUnknown, err
	case notNumber != nil && c.Unit+c.StateClass != "":
		return "", errors.New("a sensor with a unit or a state_class takes one number; pick it with a map node")
	case utf8.RuneCountInString(state) > maxState:
		return "", fmt.Errorf("a state in Home Assistant has at most %d characters", maxState)
	}
	return state, nil
}

func spellBool(on bool) (string, error) {
	if on {
		return payloadOn, nil
	}
	return payloadOff, nil
}

// update sends what the broker lacks. The device is shown as available last, once no state is an old run's.
func (h *home) update(ctx context.Context) {
	h.sending.Lock()
	defer h.sending.Unlock()
	// If the connection is lost, the next one sends everything.
	all := h.forgotten.Swap(false)
	for _, e := range h.entities {
		if all {
			report(ctx, h.bridge.send(e.announcement))
		}
		if state := e.state.Load(); all || state != e.sent {
			e.sent = state
			report(ctx, h.bridge.send(kept(e.stateTopic, *state)))
		}
	}
	if all {
		report(ctx, h.bridge.send(h.availability(payloadOnline)))
	}
}
