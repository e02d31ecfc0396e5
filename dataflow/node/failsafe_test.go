package node_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// motor takes words. The word "slow" reaches it only once release is closed.
type motor struct {
	heard            chan string
	entered, release chan struct{}
	unplugged        atomic.Bool
}

func newMotor() *motor {
	return &motor{heard: make(chan string, 100), entered: make(chan struct{}), release: make(chan struct{})}
}

func (m *motor) write(word string) error {
	if m.unplugged.Load() {
		return node.Errorf(node.Transient, "unplugged")
	}
	if word == "slow" {
		m.entered <- struct{}{}
		<-m.release
	}
	m.heard <- word
	return nil
}

func (m *motor) kind() *node.Kind {
	return define(func(d *node.Decl) func(context.Context) {
		failsafe, words := node.Failsafe(d), node.Commands[string](d, "write", "")
		run := node.Action[node.None, node.None](d, "run", node.Act, "")
		idle := node.Action[node.None, node.None](d, "idle", node.Read, "Returns once earlier handlers have.")
		return func(context.Context) {
			idle.Serve(func(context.Context, node.None) (node.None, error) { return node.None{}, nil })
			failsafe.Do(func() error { return m.write("stop") })
			words.On(func(_ context.Context, word string) error { return m.write(word) })
			run.Serve(func(context.Context, node.None) (node.None, error) { return node.None{}, m.write("run") })
		}
	})
}

func (m *motor) want(t *testing.T, words string) {
	t.Helper()
	for want := range strings.FieldsSeq(words) {
		if got := <-m.heard; got != want {
			t.Fatalf("the motor heard %q, want %q", got, want)
		}
	}
}

func TestFailsafeFollowsEveryCommand(t *testing.T) {
	m := newMotor()
	n := nodetest.Start(t, m.kind(), nodetest.Setup{})
	n.Send("write", "go")
	m.want(t, "stop go")
	if _, err := nodetest.Call[node.None](n, "idle", nil); err != nil {
		t.Fatal(err)
	}
	n.Halt()
	m.want(t, "stop")
	n.Send("write", "during the halt")
	// A command that is still on its way at the resume is late, which makes the motor safe once more.
	for start := time.Now(); !strings.Contains(n.Logs(), "refused a command"); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("the command was not refused")
		}
	}
	n.Resume()
	if _, err := nodetest.Call[node.None](n, "run", nil); err != nil {
		t.Fatal(err)
	}
	m.want(t, "run")
	if err := n.Stop(); err != nil {
		t.Fatal(err)
	}
	if m.want(t, "stop"); len(m.heard) != 0 {
		t.Errorf("the motor also heard %q", <-m.heard)
	}
}

func TestFailsafeRunsAgainAfterACommandThatItOvertook(t *testing.T) {
	m := newMotor()
	n := nodetest.Start(t, m.kind(), nodetest.Setup{})
	n.Send("write", "slow")
	<-m.entered
	n.Halt()
	close(m.release)
	m.want(t, "stop stop slow stop")
}

func TestADeviceThatWasAbsentIsMadeSafeBeforeAnyCommand(t *testing.T) {
	m := newMotor()
	m.unplugged.Store(true)
	launch := &pb.Launch{Version: version.Current(), SafeOnly: true, Setup: &pb.Setup{}}
	if err := m.kind().Run(t.Context(), launch, io.Discard); err == nil {
		t.Error("a safe-only start succeeded without its device")
	}
	n := nodetest.Start(t, m.kind(), nodetest.Setup{})
	if _, err := nodetest.Call[node.None](n, "run", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("got %v", err)
	}
	m.unplugged.Store(false)
	if _, err := nodetest.Call[node.None](n, "run", nil); err != nil {
		t.Fatal(err)
	}
	m.want(t, "stop run")
}

func TestNamedActuatorsAreLimitedAndMadeSafeEach(t *testing.T) {
	driven := map[string]chan int{"pump": make(chan int, 10), "vent": make(chan int, 10)}
	kind := node.Define("plant", "", func(d *node.Decl, c node.Safety[int]) node.Opener {
		for name, values := range driven {
			driver := node.NamedActuator(d, name, c)
			driver.Drive(func(v int) error { values <- v; return nil })
			driver.Limit(func(v int) error { return map[bool]error{true: errors.New("over 9")}[v > 9] })
		}
		return nil
	})
	if problems := kind.Describe(&pb.Setup{Config: `{"on_fault":10}`}).GetProblems(); len(problems) != 2 {
		t.Errorf("problems: %v", problems)
	}
	n := nodetest.Start(t, kind, nodetest.Setup{})
	if _, err := nodetest.Call[any](n, "set_vent", map[string]any{"state": 10}); node.ClassOf(err) != node.Invalid {
		t.Errorf("got %v", err)
	}
	n.Send("pump", 10)
	n.Send("pump", 4)
	n.Send("vent", 5)
	for name, want := range map[string]int{"pump": 4, "vent": 5} {
		got := 0
		for got == 0 {
			got = nodetest.Next[int](n, name+"_state")
		}
		if got != want {
			t.Errorf("%s went to %d, want %d", name, got, want)
		}
	}
	n.Halt()
	for name, values := range driven {
		if _, _, last := <-values, <-values, <-values; last != 0 {
			t.Errorf("%s is at %d after the halt", name, last)
		}
	}
}

func TestASlowActuatorDelaysNoOther(t *testing.T) {
	// Each write ends only once the other has begun.
	met := make(chan struct{})
	kind := define(func(d *node.Decl) func(context.Context) {
		for _, name := range []string{"a", "b"} {
			node.NamedActuator(d, name, node.Safety[bool]{}).Drive(func(bool) error {
				select {
				case met <- struct{}{}:
				case <-met:
				case <-time.After(30 * time.Second):
					return errors.New("the other was not driven meanwhile")
				}
				return nil
			})
		}
		return func(context.Context) {}
	})
	if err := nodetest.Start(t, kind, nodetest.Setup{}).Stop(); err != nil {
		t.Error(err)
	}
}

func TestASafeOnlyStartNeverDrivesOnFault(t *testing.T) {
	var driven []bool
	kind := define(func(d *node.Decl) func(context.Context) {
		node.Actuator(d, node.Safety[bool]{OnFault: new(true)}).Drive(func(on bool) error {
			if driven = append(driven, on); len(driven) == 1 {
				return node.Errorf(node.Transient, "no answer")
			}
			return nil
		})
		return func(context.Context) {}
	})
	setup := &pb.Setup{Inputs: []*pb.Wire{{Input: "set", Node: "rule", Output: "state"}}}
	err := kind.Run(t.Context(), &pb.Launch{Version: version.Current(), SafeOnly: true, Setup: setup}, io.Discard)
	if err != nil || !slices.Equal(driven, []bool{false, false}) {
		t.Errorf("driven %v, %v", driven, err)
	}
}

func TestMinOffThatCouldNeverActIsRejected(t *testing.T) {
	kind := node.Define("cooler", "", func(d *node.Decl, c node.Safety[bool]) node.Opener {
		node.Actuator(d, c).MinOff(time.Minute)
		return nil
	})
	for config, want := range map[string]int{`{"safe":true}`: 1, `{"on_fault":true}`: 0} {
		if problems := kind.Describe(&pb.Setup{Config: config}).GetProblems(); len(problems) != want {
			t.Errorf("%s: %v", config, problems)
		}
	}
}

func TestFailsafeComesBeforeACommandThatFollowsAGap(t *testing.T) {
	m := newMotor()
	n := nodetest.Start(t, m.kind(), nodetest.Setup{})
	n.Send("write", "go")
	m.want(t, "stop go")
	n.Send("write", map[string]int{"not": 1, "a word": 2})
	n.Send("write", "on")
	m.want(t, "stop on")
}
