package modbus_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/modbus"
)

type values = map[string]any

// at is a point, with further keys and their values in turn.
func at(table string, address int, more ...any) values {
	point := values{"table": table, "address": address}
	for i := 0; i < len(more); i += 2 {
		point[more[i].(string)] = more[i+1]
	}
	return point
}

func wantError(t *testing.T, n *nodetest.Node, action string, params values, class node.Class, text string) {
	t.Helper()
	if got, err := nodetest.Call[values](n, action, params); node.ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		t.Errorf("%s %v: got %v, %v (%s), want %q (%s)", action, params, got, err, node.ClassOf(err), text, class)
	}
}

// pollUntil ticks until the log has text.
func pollUntil(t *testing.T, n *nodetest.Node, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(n.Logs(), text); time.Sleep(20 * time.Millisecond) {
		if n.Send("tick", true); time.Now().After(deadline) {
			t.Fatalf("the log never said %q", text)
		}
	}
}

func TestConfigMistakes(t *testing.T) {
	t.Parallel()
	tcp := func(points values) values { return values{"host": "localhost", "points": points} }
	one := values{"a": at("input", 0)}
	for want, config := range map[string]values{
		"set host":             {"points": one},
		"cannot go with host":  {"host": "localhost", "port": "502", "points": one},
		"is not HOST or":       {"host": "tcp://localhost:502", "points": one},
		"from 1 to 247":        {"port": "p", "unit": 0, "points": one},
		"8 data bits":          {"port": "p", "data_bits": 7, "points": one},
		"config.timeout":       {"port": "p", "timeout": 300, "points": one},
		"from 1 to 128 points": tcp(values{}),
		"a.address":            tcp(values{"a": at("holding", 400001)}),
		"runs past":            tcp(values{"a": at("holding", 65535, "type", "float32")}),
		"a bit has no":         tcp(values{"a": at("coil", 0, "scale", 2)}),
		"scale cannot be 0":    tcp(values{"a": at("input", 0, "scale", 0)}),
		"word_order needs":     tcp(values{"a": at("input", 0, "word_order", "low_first")}),
		"cannot be written":    tcp(values{"a": at("input", 0, "safe", 0)}),
		"are on or off":        tcp(values{"a": at("coil", 0, "safe", 2)}),
		"are a number":         tcp(values{"a": at("holding", 0, "safe", 0, "on_fault", true)}),
		"give it a safe value": tcp(values{"a": at("coil", 0, "max_on", "1s")}),
		"outside 0 to 65535":   tcp(values{"a": at("holding", 0, "safe", -1)}),
		"the same address":     tcp(values{"a": at("holding", 0, "safe", 0, "type", "int32"), "b": at("holding", 1, "safe", 0)}),
		"an output of a":       tcp(values{"a": at("coil", 0, "safe", false), "a_state": at("coil", 1)}),
		"the name of an input": tcp(values{"tick": at("coil", 0)}),
		`call it "oil_level"`:  tcp(values{"oil-level": at("coil", 0)}),
	} {
		if _, err := nodetest.Try(t, modbus.Kind, nodetest.Setup{Config: config}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSimulatedDevice(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, modbus.Kind, nodetest.Setup{Config: values{"port": "absent", "points": values{
		"level": at("input", 0, "scale", 0.1), "speed": at("holding", 0, "safe", 5),
	}}})
	file := func(point string) string { return filepath.Join(n.SimDir, "modbus", "modbus."+point) }
	play := func(point, text string) {
		if err := os.WriteFile(file(point), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := nodetest.Call[map[string]float64](n, "read", nil); !maps.Equal(got, map[string]float64{"level": 0, "speed": 5}) {
		t.Errorf("got %v, %v", got, err)
	}
	wantError(t, n, "read", values{"point": "levle"}, node.Invalid, `did you mean "level"`)
	for text, class := range map[string]node.Class{"silent": node.Transient, "exception 6": node.Business, "exception 11": node.Transient, "high": node.Transient, "": node.Transient} {
		play("level", text)
		wantError(t, n, "read", values{"point": "level"}, class, "level: ")
	}

	// Something else changes a register that has been read back.
	play("speed", "7\n")
	pollUntil(t, n, "holds 7 where 5 was written")
	pollUntil(t, n, "answers again")
	if got, err := os.ReadFile(file("speed")); string(got) != "5\n" {
		t.Errorf("speed holds %q, %v", got, err)
	}
}

func TestAWriteThatMayHaveActedIsUnknown(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, modbus.Kind, nodetest.Setup{Config: values{"port": "absent", "points": values{"pump": at("coil", 0, "safe", false)}}})
	for text, class := range map[string]node.Class{"exception 2": node.Business, "exception 5": node.Unknown, "exception 11": node.Unknown, "": node.Unknown} {
		if err := os.WriteFile(filepath.Join(n.SimDir, "modbus", "modbus.pump"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		wantError(t, n, "set_pump", values{"state": true}, class, text)
	}
	if err := n.Stop(); err == nil {
		t.Error("the stop was confirmed")
	}
}

func TestTheLastTickIsPolled(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, modbus.Kind, nodetest.Setup{Config: values{"port": "absent", "points": values{"door": at("discrete", 0)}}})
	n.Send("tick", true)
	n.CloseInput("tick")
	if err := n.Wait(); err != nil || nodetest.Next[bool](n, "door") {
		t.Errorf("got %v", err)
	}
}
