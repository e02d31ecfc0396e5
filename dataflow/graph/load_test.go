package graph

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	pb "agentkit/proto/agentkit/v1"
)

const thermostat = `name: thermostat
nodes:
  - id: sensor
    kind: temperature
    inputs: {tick: timer/1s}
  - id: too-hot
    kind: map
    config: {expr: reading.celsius > 30}
    inputs: {reading: sensor/reading}
  - id: led
    kind: led
    config: {line: 17}
    inputs:
      set: {source: too-hot/value, input_timeout: 5s, queue_size: 1, queue_policy: backpressure}
`

func TestThermostat(t *testing.T) {
	path := write(t, t.TempDir(), "flow.yml", thermostat)
	t.Chdir(filepath.Dir(path))
	f, problems := Load("flow.yml", testKinds())
	if problems != nil {
		t.Fatal(problems)
	}
	if f.Name != "thermostat" || f.File != path || f.Dir != filepath.Dir(path) || f.Node("none") != nil {
		t.Errorf("got %+v", f)
	}
	for _, want := range []*pb.Setup{
		{Id: "sensor", Inputs: []*pb.Wire{{Input: "tick", Timer: durationpb.New(time.Second), QueueSize: 10, Schema: schemaOf[int64]()}}},
		{Id: "led", Config: `{"line":"17","safe":false}`, Inputs: []*pb.Wire{{
			Input: "set", Node: "too-hot", Output: "value", QueueSize: 1, Backpressure: true,
			Timeout: durationpb.New(5 * time.Second), Schema: schemaOf[bool](),
		}}},
	} {
		if got := f.Node(want.Id).Setup; !proto.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	}
	led := f.Node("led")
	if want := (Restart{Policy: OnFailure, Delay: 200 * time.Millisecond, MaxDelay: 30 * time.Second}); led.Restart != want {
		t.Errorf("Restart = %+v", led.Restart)
	}
	if led.MaxLogSize != 1<<20 || led.MaxRotatedFiles != 3 || led.Line != 10 || led.Dir != f.Dir || led.Command() != nil {
		t.Errorf("got %+v", led)
	}
	want := &pb.Receiver{Output: "value", Node: "led", Input: "set", Backpressure: true}
	if got := f.Receivers("too-hot"); len(got) != 1 || !proto.Equal(got[0], want) || f.Receivers("") != nil {
		t.Errorf("Receivers = %v", got)
	}
}

func TestEveryKey(t *testing.T) {
	t.Setenv("GRAPH_TEST_SIZE", "7")
	f := mustLoad(t, `
x-shared: &shared {restart_policy: always, max_restarts: 9}
env: {A: 1.10, B: off}
health_check_interval: 0.5
exit_when_nodes_finish: yes
strict_types: on
debug: {enable_debug_inspection: true}
nodes:
  - <<: *shared
    id: 相机
    name: Camera
    description: Takes pictures
    path: bin/camera
    args: --title "a b" $HOME
    env: {B: true}
    build: make
    config: {rate: 30, mode: on}
    deploy: {working_dir: work}
    inputs: {z: {source: core/events, queue_size: ${GRAPH_TEST_SIZE}}, a: 相机/out}
    outputs: [image, out]
    output_types: {image: std/media/v1/Image}
    max_restarts: 5
    restart_delay: 1m
    restart_window: 300
    health_check_timeout: 2s
    startup_timeout: 3
    finish_grace_secs: 0.25
    send_stdout_as: out
    send_logs_as: log
    min_log_level: trace
    max_log_size: 10MB
    max_rotated_files: 0
    cpu_affinity: [0, 2]
  - {id: mine, path: dynamic, args: [1, on], restart_delay: 5s, max_restart_delay: 1s}
  - {id: script, kind: exec, config: {program: sh}, inputs: {log: 相机/log}}
`)
	if f.HealthCheckInterval != 500*time.Millisecond || !f.ExitWhenNodesFinish {
		t.Errorf("got %+v", f)
	}
	got := *f.Nodes[0]
	want := Node{
		ID: "相机", Name: "Camera", Description: "Takes pictures", Machine: Local, OnHubLoss: Keep, Path: filepath.Join(f.Dir, "bin", "camera"),
		Args: []string{"--title", "a b", "$HOME"}, Env: map[string]string{"A": "1.10", "B": "true"}, Build: "make",
		Dir: filepath.Join(f.Dir, "work"), Restart: Restart{Always, 5, time.Minute, time.Minute, 5 * time.Minute},
		HealthCheckTimeout: 2 * time.Second, StartupTimeout: 3 * time.Second, FinishGrace: 250 * time.Millisecond,
		SendStdoutAs: "out", SendLogsAs: "log", MinLogLevel: "debug", MaxLogSize: 10 << 20, CPUAffinity: []int{0, 2}, Line: 9,
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if !field.IsExported() || field.Name == "Setup" {
			continue
		}
		if got := reflect.ValueOf(got).FieldByName(field.Name).Interface(); !reflect.DeepEqual(got, value.Interface()) {
			t.Errorf("%s = %v, want %v", field.Name, got, value)
		}
	}
	wantSetup := &pb.Setup{Id: "相机", Config: `{"mode":"on","rate":30}`, Outputs: []string{"image", "out"}, Inputs: []*pb.Wire{
		{Input: "z", Node: Core, Output: Events, QueueSize: 7, Schema: schemaOf[*pb.Event]()},
		{Input: "a", Node: "相机", Output: "out", QueueSize: 10, Schema: schemaOf[string]()},
	}}
	if !proto.Equal(got.Setup, wantSetup) || len(f.Receivers(Core)) != 1 {
		t.Errorf("got  %v\nwant %v", got.Setup, wantSetup)
	}
	mine, script := f.Node("mine"), f.Node("script")
	if !mine.Dynamic || mine.Command() != nil || !slices.Equal(mine.Args, []string{"1", "on"}) || mine.Restart != (Restart{Policy: Never, Delay: time.Second, MaxDelay: time.Second}) {
		t.Errorf("got %+v", mine)
	}
	if script.Restart.Policy != Never || script.Setup.Inputs[0].Schema != schemaOf[*pb.LogLine]() {
		t.Errorf("got %+v", script)
	}
}

func TestBuiltInSources(t *testing.T) {
	for source, want := range map[string]string{
		"timer/200ms": "timer/200ms", "timer/2": "timer/2s", "dora/timer/secs/2": "timer/2s", "dora/timer/millis/100": "timer/100ms",
		"dora/timer/micros/100": "timer/100µs", "dora/timer/nanos/1000000": "timer/1ms", "dora/timer/hz/0.5": "timer/2s",
		"dora/logs": "dora/logs", "dora/logs/trace": "dora/logs/debug", "dora/logs/warn/a-b": "dora/logs/warn/a-b",
	} {
		wire := mustLoad(t, "nodes: [{id: a-b, path: dynamic, inputs: {in: "+source+"}}]").Nodes[0].Setup.Inputs[0]
		if got := sourceOf(wire); got != want || strings.ContainsAny(wire.Output, "./") {
			t.Errorf("%s is %v, read back as %s", source, wire, got)
		}
	}
	for _, output := range []string{Events, "logs-", "logs-loud", "logsinfo"} {
		if _, _, ok := ParseLogOutput(output); ok {
			t.Errorf("%q is read as logs", output)
		}
	}
}

func TestDefaultName(t *testing.T) {
	for file, want := range map[string]string{
		"温室/dataflow.yml": "温室", "a/dataflow.yaml": "a", "a/my flow.v2.yml": "my flow.v2", ".yml": ".yml",
		strings.Repeat("é", 70) + ".yml": strings.Repeat("é", 64),
	} {
		f, problems := Load(write(t, t.TempDir(), file, "nodes: [{id: a, path: dynamic}]"), nil)
		if problems != nil || f.Name != want {
			t.Errorf("%s: got %v, %v", file, f, problems)
		}
	}
}

func TestLargestFlow(t *testing.T) {
	var text strings.Builder
	text.WriteString("nodes:\n")
	for i := maxNodes - 1; i > 0; i-- {
		fmt.Fprintf(&text, "  - {id: n%d, kind: map, config: {expr: x}, inputs: {x: {source: n%d/value, queue_size: 1}}}\n", i, i-1)
	}
	text.WriteString("  - {id: n0, kind: map, config: {expr: x > 1}, inputs: {x: timer/1s}}\n")
	if got := mustLoad(t, text.String()).Nodes[0].Declared.Outputs[0].Schema; got != schemaOf[bool]() {
		t.Errorf("the type at the end of the chain is %s", got)
	}
}

// Any graph loads with the edges that were written, whatever its order and cycles.
func TestEdgesAreKept(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		ids := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-cé温0-9_][a-c_-]{0,2}`), 1, 6, rapid.ID).Draw(rt, "ids")
		text, want := "nodes:\n", map[string][]string{}
		for _, id := range ids {
			text += fmt.Sprintf("- id: %s\n  kind: map\n  config: {expr: '1'}\n  inputs:\n", id)
			for i, from := range rapid.SliceOfN(rapid.SampledFrom(ids), 0, 3).Draw(rt, "sources") {
				text += fmt.Sprintf("    in%d: %s/value\n", 9-i, from)
				want[from] = append(want[from], fmt.Sprintf("%s/in%d", id, 9-i))
			}
		}
		f, problems := Load(write(t, dir, "flow.yml", text), testKinds())
		if problems != nil {
			rt.Fatalf("%s\n%v", text, problems)
		}
		for _, id := range ids {
			var got []string
			for _, r := range f.Receivers(id) {
				got = append(got, r.Node+"/"+r.Input)
			}
			if !slices.Equal(got, want[id]) {
				rt.Fatalf("%s\n%s feeds %v, want %v", text, id, got, want[id])
			}
		}
	})
}

// Doubling a letter in any one word is one mistake, and gets one message.
func TestOneSlipIsOneProblem(t *testing.T) {
	dir := t.TempDir()
	for i, c := range thermostat {
		line := thermostat[strings.LastIndexByte(thermostat[:i], '\n')+1 : i+1]
		// These slips rename something, which is either harmless or breaks its users.
		renames := strings.Contains(line, "name: ") || strings.Contains(line, "id: ") || strings.Contains(line, "inputs: {r") && !strings.Contains(line, "reading: ")
		if c < 'a' || c > 'z' || renames {
			continue
		}
		text := thermostat[:i+1] + thermostat[i:]
		if _, problems := Load(write(t, dir, "flow.yml", text), testKinds()); len(problems) != 1 {
			t.Errorf("%s%c...: got %d problems:\n%v", line, c, len(problems), problems)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(thermostat)
	f.Add("x-a: &a {path: ./a, args: 'b c', outputs: [o], output_types: {o: 'std/core/v1/Bool'}}\nnodes:\n- {<<: *a, id: a, max_log_size: 1KB}\n- {id: b, kind: exec, inputs: {l: dora/logs/info/a, t: dora/timer/hz/3, o: a/o}}\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		flow, problems := Load(write(t, dir, "flow.yml", text), testKinds())
		if (flow == nil) != problems.Failed() || len(problems) > 0 && strings.Count(problems.Error(), "\n") != len(problems)-1 {
			t.Fatalf("flow %v with problems:\n%v", flow, problems)
		}
		if flow == nil {
			return
		}
		for _, n := range flow.Nodes {
			if checkName(n.ID) != nil || n.Restart.Policy == "" || n.Kind == "" && n.Path == "" && !n.Dynamic {
				t.Errorf("accepted %+v", n)
			}
			for _, wire := range n.Setup.Inputs {
				if wire.QueueSize == 0 || wire.Timer == nil && wire.Node != Core && flow.Node(wire.Node) == nil {
					t.Errorf("accepted %v", wire)
				}
			}
		}
	})
}
