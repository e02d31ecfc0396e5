package graph

import (
	"fmt"
	"strings"
	"testing"
)

func problemsOf(t *testing.T, text string) Problems {
	t.Helper()
	f, problems := Load(write(t, t.TempDir(), "flow.yml", text), testKinds())
	if (f == nil) != problems.Failed() {
		t.Errorf("the flow is %v, but Failed is %v", f, problems.Failed())
	}
	return problems
}

func TestProblemString(t *testing.T) {
	got := Problems{{File: "a.yml", Message: "m"}, {"a.yml", 14, "led", "m", true}}.Error()
	if want := "a.yml: m\na.yml:14: warning: node \"led\": m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryMistakeAtOnce(t *testing.T) {
	expect(t, problemsOf(t, `nmae: x
nodes:
  - id: sensor
    kind: temperature
    inputs: {tik: timer/1s}
  - id: too-hot
    kind: map
    config: {expr: reading.celcius > 30, for: 1s}
    inputs: {reading: sensor/reading}
  - id: led
    kind: led
    config: {line: 17}
    inputs:
      set:
        queue_size: 0
        source: too-hot/valu
  - id: fan
    kind: led
    config: {line: 17}
    inputs: {set: sensor/reading}
  - {id: other, kind: lde, config: {line: 4}, inputs: {set: led/state}}
  - {id: last, kind: led, config: {safe: maybe}, inputs: {set: other/state}}
`),
		`1: nmae: unknown key (did you mean "name"?)`,
		`5: node "sensor": input "tik": temperature has no such input (did you mean "tick"?)`,
		`8: node "too-hot": config.for: unknown key (choose from expr)`,
		`8: node "too-hot": config.expr: column 9: reading has no field "celcius" (did you mean "celsius"?)`,
		`15: node "led": input "set": queue_size: must be at least 1, but is 0`,
		`16: node "led": input "set": "too-hot" has no output "valu" (did you mean "value"?)`,
		`17: node "fan": GPIO line 17 is already used by "led" on line 10`,
		`20: node "fan": input "set": takes boolean, but sensor/reading sends Temperature`,
		`21: node "other": kind: unknown kind "lde" (did you mean "led"?)`,
		`22: node "last": config.line: required but not set`,
		`22: node "last": config.safe: expected true or false, got "maybe"`,
	)
}

// Each entry is the only mistake in its flow, in which another node reads a/out.
func TestMistakesInOneNode(t *testing.T) {
	const program = "id: a, path: dynamic, outputs: [out], "
	for _, tc := range [][2]string{
		{"id: a", `needs a kind (a built-in node) or a path (a program)`},
		{"id: a, kind: led, path: x", `path: a node has a kind or a path, not both`},
		{"id: a, kind: [led]", `kind: expected a string, got a list`},
		{"id: a, path: ${GRAPH_TEST_UNSET}", `path: the environment variable GRAPH_TEST_UNSET is not set`},
		{"id: a, path: shell", `path: dora's shell nodes are not supported: use kind: exec`},
		{"id: a, path: https://example.invalid/a", `path: a URL is not supported`},
		{"id: a, operator: {python: a.py}", `operator: this key of dora's is not supported: make each operator a node`},
		{"id: a, path: dynamic, output: [out]", `output: unknown key (did you mean "outputs"?)`},
		{"id: a, path: dynamic, outputs: out", `outputs: expected a list, got "out"`},
		{"id: a, path: dynamic, outputs: [out, out]", `outputs.1: "out" is listed twice`},
		{"id: a, path: dynamic, outputs: [out, a.b]", `outputs.1: a name holds only letters, digits, "_" and "-", and does not start with "-" (call it "a-b")`},
		{"id: a, kind: temperature, send_stdout_as: out, outputs: [out, raeding]", `outputs.1: temperature has no output "raeding" (did you mean "reading"?)`},
		{"id: a, kind: temperature, send_stdout_as: out, send_logs_as: reading", `send_logs_as: temperature already has an output "reading"`},
		{"id: a, kind: exec, outputs: [out], args: x", `args: only a node with a path takes args`},
		{"id: a, kind: map, send_stdout_as: out, config: {expr: '${GRAPH_TEST_UNSET}'}", `config.expr: the environment variable`},
		{"id: a, kind: map, send_stdout_as: out, config: {expr: x}, inputs: {x: b}", `input "x": the source "b" is not written as node/output`},
		{program + "git: x, branch: y", `git: this key of dora's is not supported: clone`},
		{program + "deploy: {labels: {gpu: yes}}", `deploy.labels: this key of dora's is not supported: name the node's machine with deploy.machine`},
		{program + "send_stdout_as: x, send_logs_as: x", `send_logs_as: send_stdout_as already uses the output "x"`},
		{program + `args: 'a "b'`, `args: cannot be split into words`},
		{program + "args: a > b", `args: no shell reads this`},
		{program + "args: {a: b}", `args: expected a string or a list, got keys and values`},
		{program + "env: {A=B: c}", `env.A=B: not a variable's name`},
		{program + "env: {A: {__dora_env: B}}", `env.A: __dora_env is not supported: write ${B}`},
		{program + "config: [1]", `config: expected keys and values, got a list`},
		{program + "config: {a: " + strings.Repeat("x", maxConfig) + "}", `config: is 262152 bytes as JSON, and the limit is 256 KiB`},
		{program + "restart_policy: on_failure", `restart_policy: unknown value "on_failure" (did you mean "on-failure"?)`},
		{program + "restart_delay: soon", `restart_delay: "soon" is not a duration`},
		{program + "startup_timeout: 0", `startup_timeout: must be more than 0`},
		{program + "max_log_size: 10XB", `max_log_size: "10XB" is not a size`},
		{program + "max_log_size: [1]", `max_log_size: expected a string`},
		{program + "cpu_affinity: [-1]", `cpu_affinity.0: must be at least 0`},
		{program + "name: x, name: y", `name: the key "name" is already set on line 2`},
		{program + "restart_policy: “never”", `restart_policy: unknown value "“never”" (did you mean "never"?); this line has a curly quote`},
		{program + "inputs: [x]", `inputs: expected keys and values, got a list`},
		{program + "inputs: {x: }", `input "x": expected a string or keys and values, got nothing`},
		{program + "inputs: {x: ''}", `input "x": the source "" is not written as node/output`},
		{program + "inputs: {x: {queue_size: 1}}", `input "x": source: required but not set`},
		{program + "inputs: {x: {source: a/out, queue_size: 1000001}}", `input "x": queue_size: must be at most 1000000`},
		{program + "inputs: {x.y: a/out}", `input "x.y": a name holds only`},
		{program + "inputs: {x: zzz/out}", `input "x": there is no node "zzz" (choose from a, b)`},
		{program + "inputs: {x: timr/1s}", `input "x": there is no node "timr" (did you mean "timer"?)`},
		{program + "inputs: {x: b/out}", `input "x": "b" has no output "out" (list it under that node's "outputs")`},
		{program + "inputs: {x: core/event}", `input "x": "core" has no output "event" (did you mean "events"?)`},
		{program + "inputs: {x: timer/fast}", `input "x": a timer is written like timer/1s`},
		{program + "inputs: {x: timer/99us}", `input "x": the timer's period is 99µs, and the shortest is 100µs`},
		{program + "inputs: {x: dora/timer/hz/0}", `input "x": a timer needs a number above 0`},
		{program + "inputs: {x: dora/timer/secs/99999999999}", `input "x": the timer's period is too long`},
		{program + "inputs: {x: dora/timer/milis/5}", `input "x": unknown timer unit "milis" (did you mean "millis"?)`},
		{program + "inputs: {x: dora/clock}", `input "x": a source of dora's is written like`},
		{program + "inputs: {x: dora/logs/eror}", `input "x": unknown log level "eror" (did you mean "error"?)`},
		{program + "inputs: {x: dora/logs/info/zzz}", `input "x": there is no node "zzz"`},
	} {
		t.Run(fmt.Sprintf("%.70s", strings.TrimPrefix(tc[0], program)), func(t *testing.T) {
			expect(t, problemsOf(t, "nodes:\n- {"+tc[0]+"}\n- {id: b, path: dynamic, inputs: {in: a/out}}"), `2: node "a": `+tc[1])
		})
	}
}

func TestMistakesInTheFile(t *testing.T) {
	const nodes = "nodes:\n- {id: a, path: dynamic, outputs: [out]}\n"
	many := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	for _, tc := range [][]string{
		{"", ` the file is empty`},
		{"- id: a", `1: a dataflow file starts with keys`},
		{"nodes：[]", `1: a dataflow file starts with keys, and lists its nodes under "nodes:"; this line has a full-width colon`},
		{"nodes:\n\t- id: a", `2: this line is indented with a tab`},
		{"name: a", `1: nodes: required but not set`},
		{"nodes: []", `1: nodes: the list is empty`},
		{"nodes: {id: a}", `1: nodes: expected a list, got keys and values`},
		{nodes + "- led", `3: nodes.1: expected keys and values, got "led"`},
		{nodes + "-", `3: nodes.1.id: required but not set`},
		{nodes + "- {path: dynamic}\n- {id: c, path: dynamic, inputs: {x: b/out}}", `3: nodes.1.id: required but not set`},
		{nodes + "- {id: '', path: dynamic}", `3: nodes.1.id: the name is empty`},
		{nodes + "- {id: a, path: dynamic, outputs: [o], inputs: {x: a/o}}", `3: node "a": id: already used by the node on line 2`},
		{nodes + "- {id: A, path: dynamic}", `3: node "A": id: differs only in case or accent encoding from "a" on line 2`},
		{nodes + "- {id: Timer, path: dynamic}", `3: node "Timer": id: timer, dora and core are reserved`},
		{nodes + "- {id: -b c, path: dynamic, outputs: [o], inputs: {x: -b c/o}}", `3: node "-b c": id: a name holds only letters, digits, "_" and "-", and does not start with "-" (call it "b-c")`},
		{nodes + "name: \"a\\nb\"", `3: name: must be printable text on one line`},
		{nodes + "name: " + strings.Repeat("x", 65), `3: name: the name has 65 characters, and the limit is 64`},
		{nodes + "policy: {alow: []}", `3: policy.alow: unknown key (did you mean "allow"?)`},
		{nodes + "policy: {deny: ['a.[']}", `3: policy.deny.0: "a.[" is not a valid pattern`},
		{nodes + "policy: {deny: [b.set]}", `3: warning: policy.deny.0: "b.set" matches no action`},
		{nodes + "journal: {max_size: big}", `3: journal.max_size: "big" is not a size`},
		{nodes + "type_rules: []", `3: type_rules: this key of dora's is not supported`},
		{nodes + "health_check_interval: 0", `3: health_check_interval: must be at least 10ms`},
		{"x-a: &a {path: '${GRAPH_TEST_UNSET}'}\nnodes: [{id: a, <<: *a}, {id: b, <<: *a}]", `1: x-a.path: the environment variable`},
		{"nodes:\n" + many(maxNodes+1, "- {id: n%d}\n"), `1: nodes: the flow has 1001 nodes, and the limit is 1000`},
		{"nodes: [{id: a, path: dynamic, outputs: [" + many(maxPorts+1, "o%d, ") + "]}]", `1: node "a": outputs: the node has 257 outputs, and the limit is 256`},
		{"nodes: [{id: a, path: dynamic, inputs: {" + many(maxPorts+1, "i%d: timer/1s, ") + "}}]", `1: node "a": inputs: the node has 257 inputs, and the limit is 256`},

		{nodes + "name: “a”", `3: warning: name: curly quotes are kept`},
		{nodes + "- {id: b, path: dynamic, inputs: {x: {source: timer/1s, input_timeout: 1}}}", `3: warning: node "b": input "x": input_timeout: 1s is no longer than the timer's period`},
		{nodes + "- {id: b, path: dynamic, inputs: {x: {source: core/events, queue_policy: backpressure}}}", `3: warning: node "b": input "x": queue_policy: core/events cannot be slowed`},
		{nodes + "- {id: b, path: dynamic, outputs: [o], inputs: {x: {source: c/o, queue_policy: backpressure}}}\n- {id: c, path: dynamic, outputs: [o], inputs: {x: b/o}}"},
		{nodes + "- {id: b, path: dynamic, outputs: [o], inputs: {x: {source: c/o, queue_policy: backpressure}}}\n- {id: c, path: dynamic, outputs: [o], inputs: {x: {source: b/o, queue_policy: backpressure}}}",
			`4: warning: node "c": input "x": queue_policy: every edge of the cycle b -> c -> b has backpressure`},
	} {
		t.Run(fmt.Sprintf("%.50s", strings.TrimPrefix(tc[0], nodes)), func(t *testing.T) {
			expect(t, problemsOf(t, tc[0]), tc[1:]...)
		})
	}
}

func TestProblemsAreBounded(t *testing.T) {
	problems := problemsOf(t, "nodes:\n"+strings.Repeat("- {id: a, x: 1, y: 2}\n", 900))
	if last := problems[len(problems)-1]; len(problems) != maxProblems+1 || last.Message != "stopped looking after 1000 problems" {
		t.Errorf("got %d problems, ending in %v", len(problems), last)
	}
}

func TestInferredTypesAreChecked(t *testing.T) {
	expect(t, problemsOf(t, `nodes:
- {id: led, kind: led, config: {line: 1}, inputs: {set: b/value}}
- {id: b, kind: map, config: {expr: x}, inputs: {x: a/value}}
- {id: a, kind: map, config: {expr: x}, inputs: {x: timer/1s, back: b/value}}
`), `2: node "led": input "set": takes boolean, but b/value sends number`)
}

func TestAnnotations(t *testing.T) {
	const mismatch = `3: warning: node "b": input "x": takes `
	for _, tc := range [][]string{
		{"std/core/v1/UInt8", "std/core/v1/UInt64"},
		{"std/core/v1/Float64", "std/core/v1/Float32", mismatch + "std/core/v1/Float32, but a/o sends std/core/v1/Float64"},
		{"std/media/v1/Image", "std/core/v1/Bytes"},
		{"std/media/v1/Image[encoding=rgb8]", "std/media/v1/Image"},
		{"std/media/v1/Image[encoding=rgb8]", "std/media/v1/Image[encoding=mono8]", mismatch},
		{"mine/v1/A", "mine/v1/A"},
		{"mine/v1/A", "mine/v1/B", mismatch},
		{"std/media/v1/Imge", "std/media/v1/Image", `2: warning: node "a": output_types.o: unknown type "std/media/v1/Imge" (did you mean "std/media/v1/Image"?)`},
		{"bool", "mine/v1/A", `2: warning: node "a": output_types.o: unknown type "bool" (did you mean "std/core/v1/Bool"?)`},
	} {
		text := fmt.Sprintf("nodes:\n- {id: a, path: dynamic, outputs: [o], output_types: {o: %q}}\n- {id: b, path: dynamic, inputs: {x: a/o}, input_types: {x: %q}}\n", tc[0], tc[1])
		expect(t, problemsOf(t, text), tc[2:]...)
		if strict := problemsOf(t, text+"strict_types: true"); strict.Failed() != (len(tc) > 2) {
			t.Errorf("%v with strict_types: %v", tc, strict)
		}
	}
	expect(t, problemsOf(t, `nodes:
- {id: a, kind: exec, outputs: [out], output_types: {out: std/core/v1/String, outt: std/core/v1/Bool}}
- {id: b, kind: led, config: {line: 1}, inputs: {set: a/out}, output_types: {state: std/core/v1/Int32}}
`),
		`2: warning: node "a": output_types.outt: the node has no such port (did you mean "out"?)`,
		`3: warning: node "b": output_types.state: the port's type is boolean, not std/core/v1/Int32`,
		`3: warning: node "b": input "set": takes boolean, but a/out sends std/core/v1/String`,
	)
}
