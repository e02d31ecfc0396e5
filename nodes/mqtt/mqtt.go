// Package mqtt is the node kind that joins a flow to an MQTT broker, and through it to Home Assistant.
package mqtt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/size"
)

// maxEntries bounds each map in the config.
const maxEntries = 128

type config struct {
	connectionConfig
	MaxSize       string                    `json:"max_size" default:"64KiB" doc:"The largest payload, in or out; at most 1MiB"`
	MaxRate       int                       `json:"max_rate" default:"100" min:"1" max:"10000" doc:"The most messages a second on each input and output, and for the publish action"`
	Subscribe     map[string]subscription   `json:"subscribe" doc:"Outputs by name, each with the topic that feeds it"`
	Publish       map[string]publication    `json:"publish" doc:"Inputs by name, each with the topic for its readings; they go on during a halt"`
	Actuators     map[string]actuatorConfig `json:"actuators" doc:"Devices that a topic switches, by name: input NAME, output NAME_state, actions set_NAME and get_NAME"`
	Allow         []string                  `json:"allow" doc:"The topics that the publish action may send to; + and # are wildcards"`
	HomeAssistant *homeConfig               `json:"home_assistant" doc:"Show inputs and outputs in Home Assistant, as one device"`
}

// Kind declares the node.
var Kind = node.Define("mqtt", "Publishes and subscribes on an MQTT 5 broker, with Home Assistant discovery.", func(d *node.Decl, c config) node.Opener {
	b := &bridge{
		d: d, config: c, maxSize: int(size.Limit(d, c.MaxSize, mqtt.MaxPayload)),
		taken: map[string]string{"output connected": "the node itself"}, reserved: map[string]string{},
	}
	b.declareConnection()
	b.declareActuators()
	b.declareHome()
	b.declareSubscriptions()
	b.declarePublications()
	b.declareAction()
	return b.open
})

// bridge is one node. Each part of the config adds to it while declaring.
type bridge struct {
	config
	d       *node.Decl
	maxSize int
	broker  mqtt.Address
	// taken says which part of the config has a port, such as "input fan".
	taken map[string]string
	// reserved says which part of the config has a topic to itself.
	reserved map[string]string

	actuators []actuator
	// will, routes and onState belong to the connection that all but the actuators share.
	will    *mqtt.Message
	routes  []route
	onState []func(up bool)
	// attach holds what the Opener has to do, and flush what must be sent before the node finishes.
	attach []func(ctx context.Context)
	flush  []func(ctx context.Context)

	client *mqtt.Client
}

// route takes the messages of one topic filter. It must not block.
type route struct {
	filter string
	take   func(ctx context.Context, m mqtt.Message)
}

// entries declares a map's entries in order, and rejects the config under key for each that fails.
func entries[T any](b *bridge, key string, m map[string]T, declare func(name string, entry T) error) {
	if len(m) > maxEntries {
		b.d.Reject(key, fmt.Errorf("it has %d entries, and the limit is %d", len(m), maxEntries))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if err := declare(name, m[name]); err != nil {
			b.d.Reject(key, fmt.Errorf("%q: %w", name, err))
		}
	}
}

// take claims ports, such as "input fan", for a part of the config.
func (b *bridge) take(part string, ports ...string) error {
	for _, port := range ports {
		if other, ok := b.taken[port]; ok {
			return fmt.Errorf("the %s belongs to %s; choose another name", port, other)
		}
		b.taken[port] = part
	}
	return nil
}

// checkFree says why nothing else may be published to topic.
func (b *bridge) checkFree(topic string) error {
	if owner, ok := b.reserved[topic]; ok {
		return fmt.Errorf("topic %q belongs to %s", topic, owner)
	}
	return mqtt.CheckTopic(topic)
}

func (b *bridge) checkSize(payload []byte) error {
	if len(payload) > b.maxSize {
		return fmt.Errorf("the payload is larger than max_size (%s)", b.MaxSize)
	}
	return nil
}

func (b *bridge) open(ctx context.Context) (io.Closer, error) {
	options, err := b.options(ctx)
	if err != nil {
		return nil, err
	}
	for _, attach := range b.attach {
		attach(ctx)
	}
	node.OnFinish(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		for _, flush := range b.flush {
			flush(ctx)
		}
		return nil
	})
	b.client = b.connect(ctx, options)
	all, needed := clients{b.client}, clients{b.client}
	for _, a := range b.actuators {
		all = append(all, a.connect(options))
	}
	if len(b.actuators) > 0 {
		// A refused subscription must not keep an actuator from being made safe.
		needed = all[1:]
	}
	for _, client := range all {
		if err := client.Refused(); err != nil && slices.Contains(needed, client) {
			return nil, errors.Join(err, all.Close())
		}
	}
	return all, nil
}
