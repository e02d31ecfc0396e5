package modbus_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/devices/modbus/modbustest"
	"agentkit/nodes/modbus"
)

func start(t *testing.T, server *modbustest.Server, timeout string, points values) *nodetest.Node {
	t.Helper()
	config := values{server.Key: server.Address, "baud": 115200, "timeout": timeout, "points": points}
	return nodetest.Start(t, modbus.Kind, nodetest.Setup{Config: config, Real: true})
}

func set(t *testing.T, n *nodetest.Node, point string, value any) {
	t.Helper()
	if _, err := nodetest.Call[values](n, "set_"+point, values{"state": value}); err != nil {
		t.Fatal(err)
	}
}

// awaitValue reads until the point answers. Its first answer must be right.
func awaitValue(t *testing.T, n *nodetest.Node, point string, want float64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got, err := nodetest.Call[map[string]float64](n, "read", values{"point": point})
		if err == nil && got[point] == want {
			return
		}
		if err == nil || time.Now().After(deadline) {
			t.Fatalf("%s: got %v, %v, want %v", point, got, err, want)
		}
	}
}

func TestReadsAndWrites(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		n := start(t, server, "10s", values{
			"first": at("input", 0), "other": at("input", 0, "unit", 2), "door": at("discrete", 1), "shut": at("discrete", 2),
			"celsius": at("input", 1, "type", "int16", "scale", 0.1, "offset", 1), "u32": at("input", 2, "type", "uint32"),
			"i32": at("input", 4, "type", "int32"), "volts": at("input", 6, "type", "float32"), "i64": at("input", 8, "type", "int64"),
			"f64": at("input", 12, "type", "float64"), "swapped": at("input", 16, "type", "uint32", "word_order", "low_first"),

			"flow":  at("holding", 2, "type", "float32", "word_order", "low_first", "safe", 1),
			"pump":  at("coil", 3, "safe", false),
			"speed": at("holding", 0, "type", "int16", "scale", 0.1, "safe", 0, "unit", 2),
			"valve": at("holding", 9, "safe", 4),
		})
		safe := []string{"1 16 2 [0, 16256]", "1 5 3 [0]", "2 6 0 [0]", "1 16 9 [4]"}
		server.ExpectInAnyOrder(safe...)
		set(t, n, "flow", 2.5)
		n.Send("pump", true)
		server.Expect("1 16 2 [0, 16416]", "1 5 3 [1]")
		set(t, n, "speed", -1.5)
		server.Expect("2 6 0 [65521]")
		wantError(t, n, "set_speed", values{"state": 4000}, node.Invalid, "outside -3276.8 to 3276.7")

		want := values{
			"first": 100.0, "other": 200.0, "door": true, "shut": false, "celsius": -20.5, "u32": 4e9, "i32": -1e5, "volts": 230.1,
			"i64": -5e9, "f64": 1e-3, "swapped": float64(0x12345678), "flow": 2.5, "pump": true, "speed": -1.5, "valve": 4.0,
		}
		var got values
		text, err := nodetest.Call[json.RawMessage](n, "read", nil)
		if json.Unmarshal(text, &got) != nil || !maps.Equal(got, want) {
			t.Errorf("got %s, %v\nwant %v", text, err, want)
		}
		n.Send("tick", true)
		if volts, door := nodetest.Next[float64](n, "volts"), nodetest.Next[bool](n, "door"); volts != 230.1 || !door {
			t.Errorf("the poll gave %v and %v", volts, door)
		}
		n.Halt()
		server.ExpectInAnyOrder(safe[:3]...)
	})
}

func TestRefusals(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		n := start(t, server, "10s", values{
			"absent": at("holding", 40001), "nan": at("input", 18, "type", "float32"), "speed": at("holding", 0, "safe", 1),
		})
		server.Expect("1 6 0 [1]")
		wantError(t, n, "read", values{"point": "absent"}, node.Business, "exception 2 (illegal data address")
		wantError(t, n, "read", values{"point": "nan"}, node.Transient, "not a number")
		wantError(t, n, "set_speed", values{"state": 999}, node.Business, "exception 3 (illegal data value")
		server.Expect("1 6 0 [1]")
		set(t, n, "speed", 2)
		server.Expect("1 6 0 [2]")
	})
}

func TestASilentUnitStopsNothingElse(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		n := start(t, server, "500ms", values{
			"dead": at("input", 0, "unit", 7), "dead_fan": at("coil", 0, "unit", 7, "safe", false),
			"level": at("input", 0), "pump": at("coil", 0, "safe", false),
		})
		server.Expect("1 5 0 [0]")
		for range 5 {
			n.Send("tick", true)
			if got := nodetest.Next[float64](n, "level"); got != 100 {
				t.Errorf("got %v", got)
			}
		}
		wantError(t, n, "read", values{"point": "dead"}, node.Transient, "dead: unit 7")
		wantError(t, n, "get_dead_fan", nil, node.Transient, "no reply")
		set(t, n, "pump", true)
		if err := n.Stop(); err == nil || !strings.Contains(err.Error(), "unit 7") {
			t.Errorf("the stop gave %v", err)
		}
		server.Expect("1 5 0 [1]", "1 5 0 [0]")
		if times := strings.Count(n.Logs(), `"dead: unit 7 on `+server.Address+": no reply in time"); times > 1 {
			t.Errorf("the error was logged %d times", times)
		}
	})
}

func TestGarbageAndALateReply(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		n := start(t, server, "600ms", values{"a": at("input", 0), "b": at("input", 16)})
		awaitValue(t, n, "a", 100.0)

		server.Meddle(func([]byte) []byte { return bytes.Repeat([]byte{1, 4, 2, 0xfe}, 300) })
		wantError(t, n, "read", values{"point": "a"}, node.Transient, "garbled")
		server.Meddle(nil)
		awaitValue(t, n, "a", 100.0)

		// On RTU, nothing in the late reply shows that it is a's and not b's.
		server.Meddle(func(reply []byte) []byte {
			server.Meddle(nil)
			time.Sleep(750 * time.Millisecond)
			return reply
		})
		wantError(t, n, "read", values{"point": "a"}, node.Transient, "no reply")
		awaitValue(t, n, "b", 0x5678)
		awaitValue(t, n, "a", 100.0)
	})
}

func TestAWriteWhoseReplyIsLostIsUndone(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		n := start(t, server, "1s", values{"pump": at("coil", 0, "safe", false)})
		server.Meddle(func([]byte) []byte { server.Meddle(nil); return nil })
		wantError(t, n, "set_pump", values{"state": true}, node.Unknown, "no reply")
		server.Expect("1 5 0 [0]", "1 5 0 [1]", "1 5 0 [0]")
	})
}

func TestAbsentAtStartAndRestarted(t *testing.T) {
	modbustest.Each(t, func(t *testing.T, server *modbustest.Server) {
		server.Stop()
		n := start(t, server, "1s", values{"level": at("input", 0), "speed": at("holding", 0, "safe", 5)})
		wantError(t, n, "read", nil, node.Transient, "cannot ")
		server.Start()
		server.Expect("1 6 0 [5]")
		set(t, n, "speed", 60)
		awaitValue(t, n, "speed", 60.0)

		// No request fails here: only the register shows the restart.
		server.Stop()
		server.Start()
		pollUntil(t, n, "holds 0 where 60 was written")
		server.Expect("1 6 0 [5]")

		set(t, n, "speed", 70)
		server.Stop()
		pollUntil(t, n, "level: unit 1")
		for range 2 {
			wantError(t, n, "read", values{"point": "speed"}, node.Transient, "speed: unit 1")
		}
		wantError(t, n, "get_speed", nil, node.Transient, "not known")
		server.Start()
		server.Expect("1 6 0 [5]")
		pollUntil(t, n, "level can be read again")
	})
}
