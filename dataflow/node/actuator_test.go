package node_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// valve is an actuator of a number, with a second input whose handler can be held up.
type valve struct {
	driven           chan float64
	entered, release chan struct{}
}

func newValve() *valve {
	return &valve{driven: make(chan float64, 100), entered: make(chan struct{}), release: make(chan struct{})}
}

func (v *valve) kind() *node.Kind {
	return node.Define("valve", "", func(d *node.Decl, c node.Safety[float64]) node.Opener {
		driver, slow := node.Actuator(d, c), node.Input[node.Tick](d, "slow", "")
		return func(context.Context) (io.Closer, error) {
			driver.Drive(func(position float64) error { v.driven <- position; return nil })
			slow.On(func(context.Context, node.Tick) error { v.entered <- struct{}{}; <-v.release; return nil })
			return nil, nil
		}
	})
}

func (v *valve) want(t *testing.T, positions ...float64) {
	t.Helper()
	for _, want := range positions {
		if got := <-v.driven; got != want {
			t.Fatalf("driven to %v, want %v", got, want)
		}
	}
}

func TestHaltPassesABusyHandlerAndVoidsWhatIsQueued(t *testing.T) {
	v := newValve()
	n := nodetest.Start(t, v.kind(), nodetest.Setup{Config: map[string]any{"safe": 10}})
	n.Send("set", 50)
	v.want(t, 10, 50)

	n.Send("slow", nil)
	<-v.entered
	n.Send("set", 60)
	n.Halt()
	v.want(t, 10)
	n.Send("set", 70)
	n.Resume()
	close(v.release)
	n.Send("set", 80)
	v.want(t, 80)

	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "before a halt or resume") != 2 {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
	v.want(t, 10)
}

func TestLevelsFromAWireAreLoggedOnce(t *testing.T) {
	v := newValve()
	n := nodetest.Start(t, v.kind(), nodetest.Setup{})
	for position := range 3 {
		n.Send("set", position+1)
	}
	v.want(t, 0, 1, 2, 3)
	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "(wire)") != 1 || !strings.Contains(n.Logs(), "0 (stop)") {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
}

func TestSafeOnlyStartNeedsNoBus(t *testing.T) {
	v := newValve()
	launch := &pb.Launch{Version: version.Current(), SafeOnly: true, Setup: &pb.Setup{Config: `{"safe":3,"on_fault":9}`}}
	if err := v.kind().Run(t.Context(), launch, io.Discard); err != nil || len(v.driven) != 1 {
		t.Fatalf("got %v after %d writes", err, len(v.driven))
	}
	v.want(t, 3)
}

func TestActuatorWithoutADriverDoesNotStart(t *testing.T) {
	kind := define(func(d *node.Decl) func(context.Context) {
		node.Actuator(d, node.Safety[bool]{})
		return func(context.Context) {}
	})
	if _, err := nodetest.Try(t, kind, nodetest.Setup{}); err == nil || !strings.Contains(err.Error(), "did not call Drive") {
		t.Errorf("got %v", err)
	}
}
