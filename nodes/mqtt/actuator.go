package mqtt

import (
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
)

const (
	// maxActuators is low since each has a connection.
	maxActuators = 16
	// maxCommand is well within what a will can hold.
	maxCommand = 4 << 10
	// confirmLimit is the time that the SDK allows a driver.
	confirmLimit = 500 * time.Millisecond
	// commandExpiry keeps the broker from holding a command for a device that is away.
	// Brokers count it in whole seconds, so one could run out at once.
	commandExpiry = 2 * time.Second
)

type actuatorConfig struct {
	Topic      string `json:"topic" required:"true" doc:"The topic on which the device takes commands"`
	PayloadOn  string `json:"payload_on" default:"ON" doc:"The payload that switches it on"`
	PayloadOff string `json:"payload_off" default:"OFF" doc:"The payload that switches it off"`
	node.Safety[bool]
}

// actuator is a device that a topic switches. A connection has one will, so each
// actuator has a connection of its own: the broker then sends the safe payload when
// this machine cannot, and right behind any command that a stalled link delivers late.
type actuator struct {
	actuatorConfig
	name   string
	driver node.Driver[bool]
}

func (b *bridge) declareActuators() {
	if len(b.Actuators) > maxActuators {
		b.d.Reject("actuators", fmt.Errorf("it has %d entries, and the limit is %d; use another node for the rest", len(b.Actuators), maxActuators))
		return
	}
	entries(b, "actuators", b.Actuators, func(name string, c actuatorConfig) error {
		if err := b.take("actuators", "input "+name, "output "+name+"_state"); err != nil {
			return err
		}
		b.actuators = append(b.actuators, actuator{c, name, node.NamedActuator(b.d, name, c.Safety)})
		if err := b.checkFree(c.Topic); err != nil {
			return err
		}
		b.reserved[c.Topic] = fmt.Sprintf("the actuator %q", name)
		b.d.Claim(fmt.Sprintf("MQTT topic %s on %s", c.Topic, b.broker))
		if c.PayloadOn == c.PayloadOff {
			return errors.New("payload_on and payload_off are the same; a toggle has no safe value")
		}
		if max(len(c.PayloadOn), len(c.PayloadOff)) > maxCommand {
			return fmt.Errorf("a payload is longer than %d bytes", maxCommand)
		}
		return nil
	})
}

func (a actuator) command(on bool) mqtt.Message {
	m := mqtt.Message{Topic: a.Topic, Payload: []byte(a.PayloadOff), QoS: 1, NeedsSubscriber: true}
	if on {
		m.Payload = []byte(a.PayloadOn)
	}
	if on != a.Safe {
		m.Expiry = commandExpiry
	}
	return m
}

func (a actuator) connect(o mqtt.Options) *mqtt.Client {
	if o.ClientID != "" {
		o.ClientID += "-" + a.name
	}
	o.Will = new(a.command(a.Safe))
	o.OnState = func(down error) {
		if down != nil {
			a.driver.Lost(down)
		}
	}
	client := mqtt.Start(o)
	a.driver.Drive(func(on bool) error {
		err := client.Publish(a.command(on), confirmLimit)
		if errors.Is(err, mqtt.ErrAway) || errors.Is(err, mqtt.ErrUnconfirmed) || errors.Is(err, mqtt.ErrUnheard) {
			return node.Errorf(node.Transient, "%w", err)
		}
		return err
	})
	return client
}
