//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentkit/bridges/mqtt/mqtttest"
)

// mqttFlow is a flow on a real Mosquitto. Its one node is "hub", unless rest adds others.
type mqttFlow struct {
	script
	t *testing.T
}

func newMQTTFlow(t *testing.T, scheme string, b *mqtttest.Broker, rest string) mqttFlow {
	const head = "nodes:\n  - id: hub\n    kind: mqtt\n    config:\n      broker: %s://127.0.0.1:%s"
	return mqttFlow{script{world: testWorld(t, fmt.Sprintf(head, scheme, b.Port)+rest)}, t}
}

func (f mqttFlow) launch() {
	check(f.t, f.start("run", "agentkit", "run"))
	check(f.t, f.awaitNode([]string{"hub", "state=running"}))
}

func (f mqttFlow) logs(pattern string) {
	f.t.Helper()
	check(f.t, until(func() error { return match(pattern, f.read("run.err")) }))
}

// try runs a verb, which must end with the code and print the text.
func (f mqttFlow) try(verb string, code int, text string) error {
	r, err := f.run(append([]string{"agentkit"}, strings.Fields(verb)...)...)
	if r.code != code || !strings.Contains(r.stdout+r.stderr, text) {
		err = errors.Join(err, fmt.Errorf("%s gives %+v, want code %d and %q", verb, r, code, text))
	}
	return err
}

func (f mqttFlow) stop() {
	f.t.Helper()
	check(f.t, f.try("stop", 0, ""))
	_, err := f.wait("run")
	check(f.t, errors.Join(err, f.nothingLeft()))
}

// soon repeats a verb until it succeeds.
func (f mqttFlow) soon(verb, text string) {
	f.t.Helper()
	check(f.t, until(func() error { return f.try(verb, 0, text) }))
}

func TestMQTTOverTLSWithALogin(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	ca := b.Issue("ca", nil, patience*10)
	me := b.Issue("me", ca, patience*10)
	b.Start(append(b.RequireTLS(ca, b.Issue("server", ca, patience*10)), b.RequireLogin("pi", "open-sesame")...)...)
	f := newMQTTFlow(t, "mqtts", b, fmt.Sprintf(`
      username: pi
      password: "{{secret.MQTT}}"
      ca_file: %s
      cert_file: %s
      key_file: %s
      max_size: 1kB
      allow: [out/note]
      subscribe: {heard: {topic: in/+}}
      publish: {doubled: {topic: out/doubled, qos: 2, retain: true}}
    inputs: {doubled: double/value}
  - {id: double, kind: map, config: {expr: heard.n * 2}, inputs: {heard: hub/heard}}
`, ca.Cert, me.Cert, me.Key))
	env := f.env
	f.env = slices.Concat(env, []string{"AGENTKIT_SECRET_MQTT=wrong-guess"})
	check(t, f.try("run", 1, "check username and password"))

	f.env = slices.Concat(env, []string{"AGENTKIT_SECRET_MQTT=open-sesame"})
	b.Publish("in/old", `{"n": 1}`, "-r")
	other := b.Subscribe("out/#")
	f.launch()
	f.soon("call hub.publish topic=out/note payload=hello", `"ok":true`)
	b.Publish("in/a", `{"n": 2, "pad": "`+strings.Repeat("x", 1000)+`"}`)
	b.Publish("in/a", "{\"n\": \x00")
	b.Publish("in/a", `{"n": 21}`)
	if got := other.Until("out/doubled 42"); !slices.Equal(got, []string{"out/note hello", "out/doubled 42"}) {
		t.Errorf("got %q", got)
	}
	b.Subscribe("out/doubled").Until("out/doubled 42")
	f.logs("larger than max_size")
	f.logs("not JSON")
	f.stop()
}

func TestMQTTActuatorIsMadeSafe(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	f := newMQTTFlow(t, "mqtt", b, `
      keep_alive: 2s
      actuators: {heater: {topic: plug}}
`)
	f.launch()
	f.logs("connection refused")
	check(t, f.try("call hub.set_heater state=on", 3, "connection refused"))
	plug := b.Start().Subscribe("plug")
	on := func() {
		t.Helper()
		f.soon("call hub.get_heater", `"state":false`)
		b.Publish("plug", "mark")
		if got := plug.Until("plug mark"); len(got) > 1 && got[len(got)-2] != "plug OFF" {
			t.Fatalf("the plug was left with %q", got)
		}
		f.soon("call hub.set_heater state=on", `"state":true`)
		plug.Until("plug ON")
	}

	on()
	check(t, f.try("halt", 0, ""))
	plug.Until("plug OFF")
	check(t, f.try("resume", 0, ""))

	on()
	check(t, f.signal([]string{"KILL", "hub"}))
	plug.Until("plug OFF")
	f.logs("driven to its safe value")

	// A halt cannot be confirmed while the broker is silent.
	on()
	b.Freeze()
	check(t, f.try("halt", 1, "may still be on"))
	b.Thaw()
	plug.Until("plug OFF")
	f.soon("resume", "")

	// With the node dead and the rest frozen, as in a power cut, only the will is left to act.
	on()
	hub, err := f.find("hub")
	check(t, err)
	check(t, errors.Join(f.signal([]string{"STOP", "run"}), f.signal([]string{"STOP", "guardian"})))
	check(t, syscall.Kill(hub, syscall.SIGKILL))
	plug.Until("plug OFF")
	delete(f.jobs, "run")
}

func TestMQTTHomeAssistant(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t).Start()
	b.Publish("agentkit/shed/fan/set", "ON", "-r")
	f := newMQTTFlow(t, "mqtt", b, `
      home_assistant: {id: shed, switches: {fan: {}}}
      actuators: {plug: {topic: plug}}
    inputs: {plug: hub/fan, fan_state: hub/plug_state}
`)
	home := b.Subscribe("#")
	announced := func() []string {
		t.Helper()
		lines := home.Until("agentkit/shed/availability online")
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "homeassistant/switch/shed/fan/config {") }) {
			t.Fatalf("no discovery in %q", lines)
		}
		return lines
	}
	f.launch()
	lines := announced()
	f.logs("ignores the retained message")
	b.Publish("homeassistant/status", "online")
	if lines = append(lines, announced()...); slices.Contains(lines, "plug ON") {
		t.Errorf("the retained command was obeyed: %q", lines)
	}
	b.Publish("agentkit/shed/fan/set", "ON")
	home.Until("plug ON")
	home.Until("agentkit/shed/fan/state ON")

	check(t, f.signal([]string{"KILL", "hub"}))
	home.Until("agentkit/shed/availability offline")
	announced()

	b.Kill()
	b.Start().Subscribe("agentkit/shed/availability").Until("agentkit/shed/availability online")
	home = b.Subscribe("agentkit/shed/availability")
	b.Subscribe("homeassistant/#", "-F", "%t").Until("homeassistant/switch/shed/fan/config")
	// A plug that is back later than the broker has missed the safe payload, and gets it again.
	check(t, until(func() error { return f.try("call hub.get_plug", 1, "nothing subscribes") }))
	b.Subscribe("plug").Until("plug OFF")
	f.soon("call hub.get_plug", `"state":false`)
	f.stop()
	home.Until("agentkit/shed/availability offline")
}
