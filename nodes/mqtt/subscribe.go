package mqtt

import (
	"context"
	"fmt"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
)

type subscription struct {
	Topic     string `json:"topic" required:"true" doc:"The topic; + stands for one level and # for all the rest"`
	Format    string `json:"format" enum:"json,text,bytes" default:"json" doc:"How to read the payload"`
	WithTopic bool   `json:"with_topic" doc:"Send {topic, payload}, and not the payload alone"`
	Retained  bool   `json:"retained" doc:"Also pass on, at each connection, the message that the broker has kept, however old"`
}

type addressed[T any] struct {
	Topic   string `json:"topic"`
	Payload T      `json:"payload"`
}

func (b *bridge) declareSubscriptions() {
	entries(b, "subscribe", b.Subscribe, func(name string, s subscription) error {
		if err := b.take("subscribe", "output "+name); err != nil {
			return err
		}
		switch s.Format {
		case "bytes":
			subscribe(b, name, s, decodeBytes)
		case "text":
			subscribe(b, name, s, decodeText)
		default:
			subscribe(b, name, s, decodeJSON)
		}
		return mqtt.CheckFilter(s.Topic)
	})
}

func subscribe[T any](b *bridge, name string, s subscription, decode func([]byte) (T, error)) {
	summary := "The messages of " + s.Topic + "."
	var send func(ctx context.Context, topic string, v T) error
	if s.WithTopic {
		out := node.Output[addressed[T]](b.d, name, summary)
		send = func(ctx context.Context, topic string, v T) error { return out.Send(ctx, addressed[T]{topic, v}) }
	} else {
		out := node.Output[T](b.d, name, summary)
		send = func(ctx context.Context, _ string, v T) error { return out.Send(ctx, v) }
	}
	b.listen(name, s.Topic, s.Retained, func(ctx context.Context, m mqtt.Message) error {
		if len(m.Payload) == 0 && s.Format == "json" {
			return nil // this is how a retained message is cleared
		}
		v, err := decode(m.Payload)
		if err != nil {
			return err
		}
		return send(ctx, m.Topic, v)
	})
}

// listen feeds an output from a topic filter, within the limits of size, rate and age.
func (b *bridge) listen(output, filter string, retained bool, deliver func(context.Context, mqtt.Message) error) {
	port := fmt.Sprintf("output %q", output)
	// The log holds back a message only if it repeats exactly, so this one names the filter and no size.
	dropped := func(err error) error { return fmt.Errorf("%s dropped a message of %s: %w", port, filter, err) }
	l := b.newLane(port, func(ctx context.Context, m mqtt.Message) error {
		if err := deliver(ctx, m); err != nil {
			return dropped(err)
		}
		return nil
	})
	told := false
	b.routes = append(b.routes, route{filter, func(ctx context.Context, m mqtt.Message) {
		switch err := b.checkSize(m.Payload); {
		case m.Retain && !retained:
			if !told {
				node.Log(ctx).Info(fmt.Sprintf("%s ignores the retained message of %q, which is from before this connection", port, m.Topic))
			}
			told = true
		case err != nil:
			report(ctx, dropped(err))
		case m.Retain:
			l.add(waiting{Message: m})
		default:
			l.add(waiting{m, time.Now()})
		}
	}})
}
