//go:build unix

package mqtt_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/mqtt"
	"agentkit/bridges/mqtt/mqtttest"
)

const patience = 30 * time.Second

type client struct {
	*mqtt.Client
	t        *testing.T
	messages chan mqtt.Message
	states   chan error
}

func start(t *testing.T, address string, o mqtt.Options) client {
	t.Helper()
	c := client{t: t, messages: make(chan mqtt.Message, 100), states: make(chan error, 100)}
	var err error
	if o.Broker, err = mqtt.ParseAddress(address); err != nil {
		t.Fatal(err)
	}
	if o.KeepAlive == 0 {
		o.KeepAlive = time.Minute
	}
	o.OnMessage, o.OnState = func(m mqtt.Message) { c.messages <- m }, func(err error) { c.states <- err }
	c.Client = mqtt.Start(o)
	t.Cleanup(c.Close)
	return c
}

func plain(b *mqtttest.Broker) string { return "mqtt://127.0.0.1:" + b.Port }

func next[T any](t *testing.T, from chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func (c client) up() client {
	c.t.Helper()
	for err := next(c.t, c.states); err != nil; err = next(c.t, c.states) {
		c.t.Log(err)
	}
	return c
}

func (c client) down(want string) {
	c.t.Helper()
	if err := next(c.t, c.states); err == nil || !strings.Contains(err.Error(), want) {
		c.t.Fatalf("got %v, want %q", err, want)
	}
}

func (c client) send(topic, payload string, want error) {
	c.t.Helper()
	if err := c.Publish(mqtt.Message{Topic: topic, Payload: []byte(payload), QoS: 1}, patience); !errors.Is(err, want) {
		c.t.Fatalf("got %v, want %v", err, want)
	}
}

func (c client) expect(topic, payload string, retained bool) {
	c.t.Helper()
	if m := next(c.t, c.messages); m.Topic != topic || string(m.Payload) != payload || m.Retain != retained {
		c.t.Fatalf("got %s %.40q (retained: %v), want %s %.40q (%v)", m.Topic, m.Payload, m.Retain, topic, payload, retained)
	}
}

func TestBothDirections(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t).Start()
	b.Publish("in/old/x", "kept", "-r")
	c := start(t, plain(b), mqtt.Options{Filters: []string{"in/+/x", "in/a/+", "in/a/x"}}).up()
	c.expect("in/old/x", "kept", true)
	b.Publish("in/a/x", "once", "-r")
	c.expect("in/a/x", "once", false)
	b.Publish("in/a/y", strings.Repeat("x", 2*mqtt.MaxPayload)) // the broker keeps this from us
	b.Publish("in/a/y", strings.Repeat("\x00\xff", mqtt.MaxPayload/2))
	c.expect("in/a/y", strings.Repeat("\x00\xff", mqtt.MaxPayload/2), false)

	other := b.Subscribe("out", "-V", "5", "-q", "2", "--retain-as-published", "-F", "%t %p %q %r")
	for qos, want := range []string{"out é 0 0", "out é 1 1", "out é 2 0"} {
		if err := c.Publish(mqtt.Message{Topic: "out", Payload: []byte("é"), QoS: byte(qos), Retain: qos == 1}, patience); err != nil {
			t.Fatal(err)
		}
		other.Until(want)
	}
}

func TestBrokerAbsentThenRestarted(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	c := start(t, plain(b), mqtt.Options{Filters: []string{"in"}})
	if err := c.Refused(); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		c.down("connection refused")
		if err := c.Publish(mqtt.Message{Topic: "in", Payload: []byte("stale"), QoS: 1, Retain: true}, patience); !errors.Is(err, mqtt.ErrAway) {
			t.Fatalf("got %v", err)
		}
		b.Start()
		c.up().send("in", "fresh", nil)
		c.expect("in", "fresh", false)
		b.Kill()
		c.down("the connection was closed")
	}
}

func TestSilentBroker(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t).Start()
	c := start(t, plain(b), mqtt.Options{KeepAlive: time.Second, Filters: []string{"in"}}).up()
	b.Freeze()
	c.down("silent for 2s")
	b.Thaw()
	c.up().send("in", "again", nil)
	c.expect("in", "again", false)
}

func TestWillFollowsAnUnconfirmedCommand(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t).Start()
	plug := b.Subscribe("plug")
	c := start(t, plain(b), mqtt.Options{Will: &mqtt.Message{Topic: "plug", Payload: []byte("OFF"), QoS: 1}}).up()
	b.Freeze()
	if err := c.Publish(mqtt.Message{Topic: "plug", Payload: []byte("ON"), QoS: 1}, 100*time.Millisecond); !errors.Is(err, mqtt.ErrUnconfirmed) {
		t.Fatalf("got %v", err)
	}
	c.down("did not answer within 100ms")
	b.Thaw()
	c.up().send("plug", "end", nil)
	if lines := plug.Until("plug end"); len(lines) < 2 || lines[len(lines)-2] != "plug OFF" {
		t.Errorf("the plug got %q", lines)
	}
	c.Close()
	plug.Until("plug OFF")
}

func TestLoginAndAccess(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	b.Write("acl", "user pi\ntopic open\n")
	b.Start(append(b.RequireLogin("pi", "right"), "acl_file acl", "max_packet_size 200")...)
	if err := start(t, plain(b), mqtt.Options{Username: "pi", Password: "wrong"}).Refused(); err == nil || !strings.Contains(err.Error(), "check username and password") {
		t.Errorf("got %v", err)
	}
	c := start(t, plain(b), mqtt.Options{Username: "pi", Password: "right"}).up()
	for want, m := range map[string]mqtt.Message{
		"not authorized":    {Topic: "closed", QoS: 1},
		"at most 200 bytes": {Topic: "open", Payload: make([]byte, 200)},
	} {
		if err := c.Publish(m, patience); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	c.send("open", "still connected", nil)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	ca, strange := b.Issue("ca", nil, time.Hour), b.Issue("strange", nil, time.Hour)
	me, stranger := b.Issue("me", ca, time.Hour), b.Issue("stranger", strange, time.Hour)
	b.Start(b.RequireTLS(ca, b.Issue("server", ca, time.Hour))...)
	secure, good := "mqtts://127.0.0.1:"+b.Port, mqtt.Certificates{CA: ca.Cert, Cert: me.Cert, Key: me.Key}

	c := start(t, secure, mqtt.Options{Certificates: good, Filters: []string{"in"}}).up()
	b.Publish("in", "private")
	c.expect("in", "private", false)

	expired := mqtttest.New(t)
	expired.Start(expired.RequireTLS(ca, b.Issue("expired", ca, -time.Hour))...)
	for _, bad := range []struct {
		address      string
		certificates mqtt.Certificates
		// A broker may reset the connection before its TLS alert has been read.
		want []string
	}{
		{secure, mqtt.Certificates{CA: strange.Cert, Cert: me.Cert, Key: me.Key}, []string{"unknown authority"}},
		{"mqtts://localhost:" + b.Port, good, []string{"a name in the certificate"}},
		{secure, mqtt.Certificates{CA: ca.Cert}, []string{"check cert_file", "a client certificate"}},
		{secure, mqtt.Certificates{CA: ca.Cert, Cert: stranger.Cert, Key: stranger.Key}, []string{"check cert_file", "a client certificate"}},
		{secure, mqtt.Certificates{CA: ca.Cert, Cert: me.Cert, Key: stranger.Key}, []string{"does not match"}},
		{secure, mqtt.Certificates{CA: me.Key}, []string{"holds no certificate"}},
		{plain(b), mqtt.Certificates{}, []string{"mqtts://"}},
		{"mqtts://127.0.0.1:" + expired.Port, good, []string{"this machine's clock"}},
	} {
		c := start(t, bad.address, mqtt.Options{Certificates: bad.certificates})
		err := next(t, c.states)
		if err == nil || !slices.ContainsFunc(bad.want, func(want string) bool { return strings.Contains(err.Error(), want) }) {
			t.Errorf("got %v, want one of %q", err, bad.want)
		}
		t.Log(err)
		c.Close()
	}
}
