// Package notify is the node kind that tells a person something.
package notify

import (
	"cmp"
	"context"
	"errors"
	"io"

	"agentkit/dataflow/node"
	"agentkit/internal/desktop"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/scalar"
)

type config struct {
	Desktop bool           `json:"desktop" doc:"Show messages on the desktop, and not in the log"`
	Webhook *webhookConfig `json:"webhook" doc:"Send messages to an HTTP address, and not to the log"`
}

type message struct {
	Text  string `json:"text" required:"true" doc:"The message"`
	Title string `json:"title" doc:"Its heading"`
}

// Kind declares the node.
var Kind = node.Define("notify", "Sends a message to the log, the desktop or a webhook.", func(d *node.Decl, c config) node.Opener {
	text := node.Input[node.Value](d, "text", "A message to send; what is not text is sent as JSON.")
	send := node.Action[message, node.None](d, "send", node.Act, "Sends a message.").Concurrent()

	var hook *webhook
	if c.Webhook != nil {
		var err error
		if hook, err = compile(*c.Webhook); err != nil {
			d.Reject("webhook", err)
		}
		if c.Desktop {
			d.Reject("desktop", errors.New("choose desktop or webhook; for both, use two nodes"))
		}
	}

	return func(ctx context.Context) (io.Closer, error) {
		deliver := toLog
		if c.Desktop {
			deliver = toDesktop
		} else if hook != nil {
			deliver = hook.sender(filled.Secrets(ctx))
		}
		send.Serve(func(ctx context.Context, m message) (node.None, error) { return node.None{}, deliver(ctx, m) })
		text.On(func(ctx context.Context, v node.Value) error {
			view, err := v.MarshalJSON()
			if err == nil {
				err = deliver(ctx, message{Text: scalar.Text(view)})
			}
			if err != nil {
				text.Drop()
				return errors.New("a message was not delivered: " + err.Error()) // without its class, which could fail the node
			}
			return nil
		})
		return nil, nil
	}
})

func toLog(ctx context.Context, m message) error {
	if m.Title != "" {
		m.Text = m.Title + ": " + m.Text
	}
	node.Log(ctx).Info(m.Text)
	return nil
}

func toDesktop(ctx context.Context, m message) error {
	err := desktop.Notify(ctx, cmp.Or(m.Title, node.ID(ctx)), m.Text)
	if errors.Is(err, desktop.ErrNoDesktop) {
		return node.Errorf(node.Fatal, "%w", err)
	}
	return err
}
