package mqtt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/scalar"
)

type publication struct {
	Topic  string `json:"topic" required:"true" doc:"The topic"`
	Format string `json:"format" enum:"json,text,bytes" default:"json" doc:"How to write the payload; text gives a reading of one field as that field"`
	QoS    int    `json:"qos" min:"0" max:"2" doc:"The MQTT quality of service"`
	Retain bool   `json:"retain" doc:"Have the broker keep the latest for later subscribers"`
}

type publishParams struct {
	Topic   string          `json:"topic" required:"true" doc:"A topic that the config allows"`
	Payload json.RawMessage `json:"payload" required:"true" doc:"Text is sent as it is, and anything else as JSON"`
	QoS     int             `json:"qos" default:"1" min:"0" max:"2" doc:"The MQTT quality of service; at 0 the broker confirms nothing"`
	Retain  bool            `json:"retain" doc:"Have the broker keep it for later subscribers"`
}

func (b *bridge) declarePublications() {
	entries(b, "publish", b.Publish, func(name string, p publication) error {
		if err := b.take("publish", "input "+name); err != nil {
			return err
		}
		switch p.Format {
		case "bytes":
			publish(b, name, p, encodeBytes)
		case "text":
			publish(b, name, p, encodeText)
		default:
			publish(b, name, p, node.Value.MarshalJSON)
		}
		return b.checkFree(p.Topic)
	})
}

func publish[T any](b *bridge, name string, p publication, encode func(T) ([]byte, error)) {
	in := node.Input[T](b.d, name, "Published to "+p.Topic+".")
	l := b.newLane(fmt.Sprintf("input %q", name), func(_ context.Context, m mqtt.Message) error { return b.send(m) })
	b.flush = append(b.flush, l.flush)
	b.onState = append(b.onState, func(up bool) {
		if !up {
			l.clear()
		}
	})
	b.attach = append(b.attach, func(context.Context) {
		in.On(func(_ context.Context, v T) error {
			payload, err := encode(v)
			if err == nil {
				err = b.checkSize(payload)
			}
			switch {
			case err != nil:
				in.Drop()
				return fmt.Errorf("input %q dropped a message: %w", name, err)
			case b.client.Away() != nil:
				in.Drop()
			default:
				l.add(waiting{mqtt.Message{Topic: p.Topic, Payload: slices.Clone(payload), QoS: byte(p.QoS), Retain: p.Retain}, time.Now()})
			}
			return nil
		})
	})
}

// send publishes on the shared connection.
func (b *bridge) send(m mqtt.Message) error {
	return b.client.Publish(m, min(2*b.KeepAlive, 10*time.Second))
}

func (b *bridge) declareAction() {
	action := node.Action[publishParams, node.None](b.d, "publish", node.Act, "Publishes one message, to a topic that the config allows.").Concurrent()
	for _, filter := range b.Allow {
		if err := mqtt.CheckFilter(filter); err != nil {
			b.d.Reject("allow", err)
		}
	}
	limiter := b.newLimiter()
	b.attach = append(b.attach, func(context.Context) {
		action.Serve(func(_ context.Context, p publishParams) (none node.None, _ error) {
			m := mqtt.Message{Topic: p.Topic, Payload: []byte(scalar.Text(p.Payload)), QoS: byte(p.QoS), Retain: p.Retain}
			if err := errors.Join(mqtt.CheckTopic(m.Topic), b.checkSize(m.Payload)); err != nil {
				return none, node.Errorf(node.Invalid, "%w", err)
			}
			if err := b.checkFree(m.Topic); err != nil {
				return none, node.Errorf(node.Denied, "%w", err)
			}
			if !slices.ContainsFunc(b.Allow, func(filter string) bool { return mqtt.Match(filter, m.Topic) }) {
				return none, node.Errorf(node.Denied, "topic %q is not under allow in the node's config, which lists %q", m.Topic, b.Allow)
			}
			if !limiter.Allow() {
				return none, node.Errorf(node.Transient, "the calls come faster than max_rate (%d a second)", b.MaxRate)
			}
			switch err := b.send(m); {
			case err == nil:
				return none, nil
			case errors.Is(err, mqtt.ErrAway):
				return none, node.Errorf(node.Transient, "%w", err)
			case errors.Is(err, mqtt.ErrUnconfirmed):
				return none, node.Errorf(node.Unknown, "%w", err)
			default:
				return none, node.Errorf(node.Business, "%w", err)
			}
		})
	})
}
