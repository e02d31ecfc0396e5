package mqtt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
	"agentkit/internal/template"
	"agentkit/nodes/internal/filled"
)

type connectionConfig struct {
	Broker    string        `json:"broker" required:"true" doc:"The broker: mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS"`
	Username  string        `json:"username" doc:"The user to log in as; it may be a {{secret.NAME}}"`
	Password  string        `json:"password" doc:"The user's password, as {{secret.NAME}}"`
	CAFile    string        `json:"ca_file" doc:"A PEM file of the authorities to trust, in place of the system's"`
	CertFile  string        `json:"cert_file" doc:"A PEM file with this client's certificate"`
	KeyFile   string        `json:"key_file" doc:"A PEM file with that certificate's key"`
	ClientID  string        `json:"client_id" doc:"The id to connect with, for a broker that demands one; an actuator adds -NAME"`
	KeepAlive time.Duration `json:"keep_alive" default:"5s" doc:"The longest time between pings; twice that in silence ends the connection"`
}

func (b *bridge) declareConnection() {
	var err error
	if b.broker, err = mqtt.ParseAddress(b.Broker); err != nil {
		b.d.Reject("broker", err)
	} else if !b.broker.Secure() && b.CAFile+b.CertFile+b.KeyFile != "" {
		b.d.Reject("broker", errors.New("certificates are given, but mqtt:// uses no TLS; write mqtts://"))
	}
	if (b.CertFile == "") != (b.KeyFile == "") {
		b.d.Reject("", errors.New("cert_file and key_file go together; give both"))
	}
	if b.KeepAlive < time.Second || b.KeepAlive > 10*time.Minute || b.KeepAlive%time.Second != 0 {
		b.d.Reject("keep_alive", errors.New("it must be whole seconds, from 1s to 10m"))
	}
	if _, err := template.Parse(b.Username, nil); err != nil {
		b.d.Reject("username", err)
	}
	// The parser's error is left out, since it may quote the password.
	if t, err := template.Parse(b.Password, nil); b.Password != "" && (err != nil || len(t.Secrets()) == 0) {
		b.d.Reject("password", errors.New(`keep it out of the file: write "{{secret.MQTT}}", and set AGENTKIT_SECRET_MQTT`))
	}

	connected := node.Output[bool](b.d, "connected", "Whether the broker is reached, at the start and at each change.")
	var up atomic.Bool
	changed := newSignal()
	b.onState = append(b.onState, func(now bool) { up.Store(now); changed.raise() })
	b.attach = append(b.attach, func(ctx context.Context) {
		node.Go(ctx, func(ctx context.Context) error {
			var sent *bool
			for changed.wait(ctx) {
				if now := up.Load(); sent == nil || now != *sent {
					sent = &now
					report(ctx, connected.Send(ctx, now))
				}
			}
			return nil
		})
	})
}

// options returns what all of the node's connections have in common.
func (b *bridge) options(ctx context.Context) (o mqtt.Options, err error) {
	o = mqtt.Options{
		Broker: b.broker, ClientID: b.ClientID, KeepAlive: b.KeepAlive,
		Certificates: mqtt.Certificates{CA: b.CAFile, Cert: b.CertFile, Key: b.KeyFile},
	}
	if dir := node.SimDir(ctx); dir != "" {
		o.Sim = filepath.Join(dir, "mqtt", node.ID(ctx))
		return o, nil
	}
	if o.Username, err = fill(ctx, b.Username); err == nil {
		o.Password, err = fill(ctx, b.Password)
	}
	return o, err
}

func fill(ctx context.Context, text string) (string, error) {
	t, err := template.Parse(text, nil)
	if err != nil {
		return "", err
	}
	return filled.Text(t, nil, template.Text, filled.Secrets(ctx))
}

// connect starts the connection that all but the actuators share.
func (b *bridge) connect(ctx context.Context, o mqtt.Options) *mqtt.Client {
	o.Will = b.will
	for _, r := range b.routes {
		o.Filters = append(o.Filters, r.filter)
	}
	o.OnMessage = func(m mqtt.Message) {
		for _, r := range b.routes {
			if mqtt.Match(r.filter, m.Topic) {
				r.take(ctx, m)
			}
		}
	}
	o.OnState = func(down error) {
		switch {
		case down != nil:
			node.Log(ctx).Error(down.Error())
		case o.Sim != "":
			node.Log(ctx).Info(fmt.Sprintf("simulating the broker with %s.in and .out", o.Sim))
		default:
			node.Log(ctx).Info("connected to " + b.broker.String())
		}
		for _, tell := range b.onState {
			tell(down == nil)
		}
	}
	return mqtt.Start(o)
}

// report logs an error of background work, unless the connection's own message or the node's end explains it.
func report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, mqtt.ErrAway) && !errors.Is(err, mqtt.ErrUnconfirmed) {
		node.Log(ctx).Error(err.Error())
	}
}

type clients []*mqtt.Client

// Close closes them side by side, since each may wait for a silent broker.
func (all clients) Close() error {
	var closing sync.WaitGroup
	for _, client := range all {
		closing.Go(client.Close)
	}
	closing.Wait()
	return nil
}
