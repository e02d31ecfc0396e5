package node_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func TestANodeCallsAndStoresOnlyWhileItServes(t *testing.T) {
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		relay := node.Action[node.None, string](d, "relay", node.Read, "")
		return func(ctx context.Context) {
			if _, err := node.Call[node.Value](ctx, "sensor.read", nil); node.ClassOf(err) != node.Denied {
				t.Errorf("an Opener's call gave %v", err)
			}
			relay.Serve(func(ctx context.Context, _ node.None) (string, error) {
				word, err := node.Call[string](ctx, "other.say", map[string]int{"n": 1})
				if err != nil {
					return "", err
				}
				artifact, err := node.Store(ctx, "text/plain", []byte(word))
				if err != nil {
					return "", err
				}
				content, err := node.Load(ctx, artifact)
				return string(content), err
			})
		}
	}), nodetest.Setup{Calls: func(action string, params []byte) (any, error) { return action + string(params), nil }})
	if got, err := nodetest.Call[string](n, "relay", nil); got != `other.say{"n":1}` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRequirePassesOnlyForTheTargetThatWasApproved(t *testing.T) {
	targets, clicks := []string{"Pay", "Pay", "Pay", "Delete"}, 0
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		click := node.Action[node.None, int](d, "click", node.Act, "")
		return func(context.Context) {
			click.Serve(func(ctx context.Context, _ node.None) (int, error) {
				target := targets[0]
				targets = targets[1:]
				if err := node.Require(ctx, node.Critical, target); err != nil {
					return 0, err
				}
				clicks++
				return clicks, nil
			})
		}
	}), nodetest.Setup{})
	if got, err := nodetest.Call[int](n, "click", nil); got != 1 {
		t.Errorf("got %d, %v", got, err)
	}
	if _, err := nodetest.Call[int](n, "click", nil); node.ClassOf(err) != node.Perception {
		t.Errorf("got %v", err)
	}
}

func TestAnApprovalMayTakeLongerThanACommandLasts(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		click := node.Action[node.None, node.None](d, "click", node.Act, "")
		return func(context.Context) {
			click.Serve(func(ctx context.Context, _ node.None) (node.None, error) {
				return node.None{}, node.Require(ctx, node.Critical, "Pay")
			})
		}
	}), nodetest.Setup{})
	n.Approve = func(string) bool { time.Sleep(time.Second); return true }
	if _, err := nodetest.Call[node.None](n, "click", nil); err != nil {
		t.Error(err)
	}
}

func TestAConcurrentActionPassesABusyHandler(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		in, ping := node.Input[node.Tick](d, "in", ""), node.Action[node.None, bool](d, "ping", node.Read, "").Concurrent()
		return func(context.Context) {
			in.On(func(context.Context, node.Tick) error { close(entered); <-release; return nil })
			ping.Serve(func(context.Context, node.None) (bool, error) { free(); return true, nil })
		}
	}), nodetest.Setup{})
	n.Send("in", nil)
	<-entered
	if got, err := nodetest.Call[bool](n, "ping", nil); !got {
		t.Error(err)
	}
}
