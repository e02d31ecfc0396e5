package mqtt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/mqtt"
	pb "agentkit/proto/agentkit/v1"
)

// rig is a node on the simulated broker. The tests with Mosquitto are in e2e and bridges/mqtt.
type rig struct {
	*nodetest.Node
	t *testing.T
	// seen is how much of the published lines has been read.
	seen int
}

func withBroker(keys string) string { return `{"broker": "mqtt://broker.invalid", ` + keys + `}` }

func start(t *testing.T, keys string) *rig {
	t.Parallel()
	r := &rig{t: t, Node: nodetest.Start(t, mqtt.Kind, nodetest.Setup{Config: json.RawMessage(withBroker(keys))})}
	expect(r, "connected", true)
	return r
}

func (r *rig) file(extension string) string { return filepath.Join(r.SimDir, "mqtt", "mqtt"+extension) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// hear has another client publish lines.
func (r *rig) hear(lines ...string) {
	file, err := os.OpenFile(r.file(".in"), os.O_WRONLY|os.O_APPEND, 0)
	r.must(err)
	defer file.Close()
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	r.must(err)
}

// outage takes the broker away during a function.
func (r *rig) outage(during func()) {
	r.must(os.WriteFile(r.file(".down"), nil, 0o600))
	expect(r, "connected", false)
	during()
	r.must(os.Remove(r.file(".down")))
	expect(r, "connected", true)
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			published, _ := os.ReadFile(r.file(".out"))
			r.t.Fatalf("no %q; the node published:\n%s", what, published)
		}
	}
}

// until waits for a published line, and returns what came between the previous one and it.
func (r *rig) until(line string) (before string) {
	r.t.Helper()
	r.await(line, func() (found bool) {
		published, _ := os.ReadFile(r.file(".out"))
		before, _, found = strings.Cut(string(published[r.seen:]), line+"\n")
		return found
	})
	r.seen += len(before) + len(line) + 1
	return before
}

func (r *rig) logs(text string) {
	r.t.Helper()
	r.await(text, func() bool { return strings.Contains(r.Logs(), text) })
}

func expect[T any](r *rig, output string, want ...T) {
	r.t.Helper()
	for _, w := range want {
		if got := nodetest.Next[T](r.Node, output); fmt.Sprint(got) != fmt.Sprint(w) {
			r.t.Fatalf("%s gives %v, want %v", output, got, w)
		}
	}
}

func TestFormatsInAndGarbage(t *testing.T) {
	r := start(t, `"max_size": "20B", "subscribe": {
		"json": {"topic": "a/+", "with_topic": true}, "text": {"topic": "a/b", "format": "text"}, "raw": {"topic": "a/b", "format": "bytes"}}`)
	r.hear("a/b "+strings.Repeat("1", 21), "a/b \xff", "a/b ON", "a/c 1e999", "a/c", "b/b 1", `a/c {"t": 1.5}`)
	expect(r, "json", map[string]any{"topic": "a/c", "payload": map[string]any{"t": 1.5}})
	expect(r, "text", "ON")
	expect(r, "raw", []byte("\xff"), []byte("ON"))
	for _, text := range []string{"larger than max_size (20B)", "not UTF-8", "not JSON"} {
		r.logs(text)
	}
}

func TestRetainedOnlyIfAsked(t *testing.T) {
	r := start(t, `"subscribe": {"command": {"topic": "a"}, "setting": {"topic": "a", "retained": true}}`)
	r.outage(func() { r.hear("a 1") })
	r.hear("a 2")
	expect(r, "command", 2)
	expect(r, "setting", 1, 2)
}

func TestFloodLeavesOthersAloneAndKeepsItsLastWord(t *testing.T) {
	r := start(t, `"max_rate": 2, "subscribe": {"flood": {"topic": "a"}, "calm": {"topic": "b"}}`)
	r.hear(strings.Repeat("a 1\n", 5000)+"a 2", "b 3")
	expect(r, "calm", 3)
	for passed := 0; nodetest.Next[int](r.Node, "flood") != 2; passed++ {
		if passed > 5 {
			t.Fatal("the flood is not limited")
		}
	}
	r.logs("faster than max_rate")
}

func TestReadingsGoOnInAHaltButAreNotKeptForLater(t *testing.T) {
	r := start(t, `"max_size": "20B", "allow": ["#"], "publish": {
		"json": {"topic": "j"}, "text": {"topic": "t", "format": "text"}, "raw": {"topic": "r", "format": "bytes"}}`)
	r.Halt()
	r.Send("json", &pb.Temperature{Celsius: 21.5})
	r.until(`j {"celsius":21.5}`)
	r.Send("text", &pb.Temperature{Celsius: 21.5})
	r.until("t 21.5")
	r.Send("raw", []byte("\x00\xff"))
	r.until("r \x00\xff")
	r.Resume()
	r.outage(func() {
		r.Send("text", "stale")
		r.Send("text", strings.Repeat("x", 21))
		r.logs("larger than max_size")
	})
	r.Send("text", "last")
	r.must(r.Stop())
	if before := r.until("t last"); before != "" {
		t.Errorf("also published %q", before)
	}
}

func TestPublishAction(t *testing.T) {
	r := start(t, `"allow": ["home/#", "agentkit/#"], "max_size": "10B", "max_rate": 3,
		"actuators": {"heater": {"topic": "home/heater"}}, "home_assistant": {"id": "x", "switches": {"fan": {}}}`)
	call := func(topic string, payload any) node.Class {
		_, err := nodetest.Call[node.None](r.Node, "publish", map[string]any{"topic": topic, "payload": payload})
		return node.ClassOf(err)
	}
	for topic, want := range map[string]node.Class{
		"home/a": 0, "away/a": node.Denied, "home/heater": node.Denied, "agentkit/x/fan/set": node.Denied, "home/#": node.Invalid, "home/\x00": node.Invalid,
	} {
		if got := call(topic, "ON"); got != want {
			t.Errorf("%q gives %v, want %v", topic, got, want)
		}
	}
	r.until("home/a ON")
	if got := call("home/a", "elevenbytes"); got != node.Invalid {
		t.Errorf("a large payload gives %v", got)
	}
	r.Halt()
	if got := call("home/a", 1); got != node.Denied {
		t.Errorf("a halt gives %v", got)
	}
	r.Resume()
	r.outage(func() {
		if got := call("home/a", 1); got != node.Transient {
			t.Errorf("an outage gives %v", got)
		}
	})
	call("home/b", map[string]int{"a": 1})
	r.until(`home/b {"a":1}`)
	r.await("limit on the rate", func() bool { return call("home/a", 1) == node.Transient })
}

func TestActuator(t *testing.T) {
	r := start(t, `"actuators": {"pump": {"topic": "p", "payload_on": "1", "payload_off": "0", "max_on": "100ms"}, "fan": {"topic": "f", "on_fault": true}}`)
	r.until("p 0")
	r.Send("pump", true)
	r.until("p 1")
	r.until("p 0")
	r.FailInput("fan")
	r.until("f ON")
	r.Halt()
	r.until("f OFF")
}

func TestMistakes(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                            "broker",
		`{"broker": "pi:1883"}`:         "write mqtt://HOST:PORT",
		withBroker(`"password": "abc"`): "{{secret.MQTT}}",
		withBroker(`"ca_file": "a"`):    "write mqtts://",
		withBroker(`"keep_alive": 0.5`): "whole seconds",
		withBroker(`"max_size": "2MB"`): "at most 1.0 MiB",
		withBroker(`"allow": ["a#"]`):   "misplaces a wildcard",

		`{"broker": "mqtts://pi", "key_file": "a"}`:                                              "go together",
		withBroker(`"publish": {"a": {"topic": "a/+"}}`):                                         "has a wildcard",
		withBroker(`"subscribe": {"connected": {"topic": "a"}}`):                                 "choose another name",
		withBroker(`"actuators": {"a": {"topic": "a", "payload_on": "OFF"}}`):                    "no safe value",
		withBroker(`"actuators": {"a": {"topic": "t"}}, "publish": {"b": {"topic": "t"}}`):       "belongs to the actuator",
		withBroker(`"home_assistant": {"id": "my pi"}`):                                          "up to 64",
		withBroker(`"home_assistant": {"id": "a", "sensors": {"温度": {}}}`):                       "up to 64",
		withBroker(`"home_assistant": {"id": "a", "sensors": {"b": {}}, "switches": {"b": {}}}`): "another entity",
	} {
		problems := mqtt.Kind.Describe(&pb.Setup{Id: "mqtt", Config: config}).GetProblems()
		if len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s gives %v, want %q", config, problems, want)
		}
	}
}
