package native_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/native"
	pb "agentkit/proto/agentkit/v1"
)

const stage = `
library: ./libstage.so
init: {symbol: stage_open, returns: handle}
safe: {symbol: stage_stop, args: [{type: handle}]}
close: {symbol: stage_close, args: [{type: handle}]}
errors: {"-3": the stage is jammed}
lost: [-19]
functions:
  move: {symbol: stage_move, args: [{type: handle}, {name: mm, type: double, max: 100}], returns: status}
  position: {symbol: stage_position, risk: read, poll: true, args: [{type: handle}, {name: mm, type: double, out: true}], returns: status}
`

type simulated struct {
	*nodetest.Node
	t *testing.T
}

func start(t *testing.T) simulated {
	var config any
	if err := yaml.Unmarshal([]byte(stage), &config); err != nil {
		t.Fatal(err)
	}
	return simulated{nodetest.Start(t, native.Kind, nodetest.Setup{Config: config}), t}
}

func (s simulated) play(symbol, text string) {
	if err := os.WriteFile(filepath.Join(s.SimDir, "native", "native", symbol+".json"), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s simulated) call(action string, params map[string]any) string {
	result, err := nodetest.Call[map[string]float64](s.Node, action, params)
	if err != nil {
		return fmt.Sprintf("%v: %v", node.ClassOf(err), err)
	}
	return fmt.Sprint(result)
}

func TestSimulatedLife(t *testing.T) {
	s := start(t)
	s.Send("move", &pb.Temperature{Celsius: 4}) // any message of one field will do
	s.Send("tick", 1)
	if mm := nodetest.Next[float64](s.Node, "position"); mm != 0 {
		t.Errorf("with no file the position is %v", mm)
	}
	for _, c := range []struct {
		symbol, played, action string
		params                 map[string]any
		want                   string
	}{
		{"stage_position", `{"mm": 12.5}`, "position", nil, "map[mm:12.5]"},
		{"stage_position", `{"m": 1}`, "position", nil, `m: unknown key`},
		{"stage_move", "-3\n", "move", map[string]any{"mm": 1}, "business: stage_move returned -3: the stage is jammed"},
		{"stage_move", "", "move", map[string]any{"mm": 101}, "invalid: mm: must be"},
	} {
		s.play(c.symbol, c.played)
		if got := s.call(c.action, c.params); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if err := s.Stop(); err != nil {
		t.Fatal(err)
	}
	log, err := os.ReadFile(filepath.Join(s.SimDir, "native", "native", "calls.log"))
	got := strings.ReplaceAll(string(log), "stage_position {}\n", "")
	if !strings.HasPrefix(got, "stage_open {}\nstage_stop {}\n") || !strings.Contains(got, "stage_move {\"mm\":4}\n") ||
		strings.Contains(got, "101") || !strings.HasSuffix(got, "stage_stop {}\nstage_close {}\n") {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestALostDeviceFailsTheNode(t *testing.T) {
	s := start(t)
	s.play("stage_position", "-19")
	s.Send("tick", 1)
	if err := s.Wait(); !strings.Contains(fmt.Sprint(err), "the device is lost: stage_position returned -19") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesInTheConfig(t *testing.T) {
	const one = "functions: {f: {symbol: f}}\n"
	for text, want := range map[string]string{
		`functions: {}`:                                                                     "it takes 1 to 256",
		`functions: {tick: {symbol: f}}`:                                                    "the node's input",
		`functions: {f: {symbol: "a b"}}`:                                                   "not the name of a C function",
		`functions: {f: {symbol: f, args: [{type: handle}]}}`:                               "init must have given one",
		`functions: {f: {symbol: f, returns: handle}}`:                                      "only init can give",
		`functions: {f: {symbol: f, returns: int, poll: true}}`:                             "poll needs risk: read",
		`functions: {f: {symbol: f, risk: read, poll: true}}`:                               "something to send",
		`functions: {f: {symbol: f, risk: read, poll: true, args: [{name: a, type: int}]}}`: "a tick gives none",
		one + `safe: {symbol: s, args: [{name: a, type: int}]}`:                             "no caller",
		one + `errors: {busy: "3"}`:                                                         "is not a status",
	} {
		config, err := yaml.YAMLToJSON([]byte("library: x.so\n" + text))
		problems := native.Kind.Describe(&pb.Setup{Config: string(config)}).GetProblems()
		if err != nil || len(problems) != 1 || !strings.Contains(problems[0].GetMessage(), want) {
			t.Errorf("%s: got %v %v, want %s", text, problems, err, want)
		}
	}
}
