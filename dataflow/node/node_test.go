package node_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// define makes a kind with no config, whose open function attaches the handlers.
func define(declare func(d *node.Decl) func(ctx context.Context)) *node.Kind {
	return node.Define("subject", "", func(d *node.Decl, _ node.None) node.Opener {
		open := declare(d)
		return func(ctx context.Context) (io.Closer, error) { open(ctx); return nil, nil }
	})
}

func relay[T any]() *node.Kind {
	return define(func(d *node.Decl) func(context.Context) {
		in, out := node.Input[T](d, "in", ""), node.Output[T](d, "out", "")
		return func(context.Context) { in.On(out.Send) }
	})
}

func TestMessageAndScalarAreInterchangeable(t *testing.T) {
	n := nodetest.Start(t, relay[float64](), nodetest.Setup{})
	n.Send("in", &pb.Temperature{Celsius: 21.5})
	if got := nodetest.Next[*pb.Temperature](n, "out"); got.GetCelsius() != 21.5 {
		t.Errorf("got %v", got)
	}
}

func TestValueOfTheWrongTypeIsLoggedAndDropped(t *testing.T) {
	n := nodetest.Start(t, relay[*pb.Temperature](), nodetest.Setup{})
	for _, bad := range []any{"warm", nil, map[string]any{}, map[string]any{"celcius": 3}} {
		n.Send("in", bad)
	}
	n.Send("in", 7)
	if got := nodetest.Next[float64](n, "out"); got != 7 {
		t.Errorf("got %v", got)
	}
	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "dropped a message from test/in") != 4 {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
}

func TestLargeBytesArriveWhole(t *testing.T) {
	n := nodetest.Start(t, relay[[]byte](), nodetest.Setup{})
	frame := bytes.Repeat([]byte("0123456"), 1<<20)
	n.Send("in", frame)
	if !bytes.Equal(nodetest.Next[[]byte](n, "out"), frame) {
		t.Error("the frame changed")
	}
}

func TestHandlerSeesTheEnvelope(t *testing.T) {
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		in, out := node.Input[node.Tick](d, "in", ""), node.Output[string](d, "out", "")
		return func(context.Context) {
			in.On(func(ctx context.Context, _ node.Tick) error {
				m := in.Message()
				return out.Send(ctx, fmt.Sprintln(m.Source, m.Sequence, m.Metadata["unit"]))
			})
		}
	}), nodetest.Setup{})
	n.SendWith("in", 1, map[string]string{"unit": "m"})
	if got := nodetest.Next[string](n, "out"); got != "test/in 1 m\n" {
		t.Errorf("got %#v", got)
	}
}

func TestHowANodeEnds(t *testing.T) {
	start := func(t *testing.T) *nodetest.Node {
		return nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
			in, out := node.Input[string](d, "in", ""), node.Output[string](d, "out", "")
			return func(ctx context.Context) {
				in.On(func(_ context.Context, word string) error {
					return map[string]error{
						"done": node.ErrDone, "fatal": node.Errorf(node.Fatal, "on fire"), "plain": errors.New("a hiccup"),
					}[word]
				})
				node.OnFinish(ctx, func(ctx context.Context) error { return out.Send(ctx, "last") })
			}
		}), nodetest.Setup{})
	}
	t.Run("its inputs close", func(t *testing.T) {
		n := start(t)
		n.Send("in", "plain")
		n.CloseInput("in")
		if err := n.Wait(); err != nil || nodetest.Next[string](n, "out") != "last" || !strings.Contains(n.Logs(), "a hiccup") {
			t.Errorf("got %v and:\n%s", err, n.Logs())
		}
	})
	t.Run("ErrDone", func(t *testing.T) {
		n := start(t)
		n.Send("in", "done")
		if err := n.Wait(); err != nil {
			t.Error(err)
		}
	})
	t.Run("a fatal error", func(t *testing.T) {
		n := start(t)
		n.Send("in", "fatal")
		if err := n.Wait(); err == nil || err.Error() != "on fire" {
			t.Errorf("got %v", err)
		}
	})
}

func TestSourceFinishesWithItsWork(t *testing.T) {
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		out := node.Output[int](d, "out", "")
		return func(ctx context.Context) {
			if err := out.Send(ctx, 0); err == nil {
				t.Error("an Opener could send")
			}
			node.Go(ctx, func(ctx context.Context) error { return errors.Join(out.Send(ctx, 1), out.Send(ctx, 2)) })
		}
	}), nodetest.Setup{})
	if err := n.Wait(); err != nil || nodetest.Next[int](n, "out") != 1 || nodetest.Next[int](n, "out") != 2 {
		t.Errorf("got %v", err)
	}
}

func TestSenderLearnsThatAReceiverJoined(t *testing.T) {
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		out := node.Output[string](d, "out", "")
		return func(context.Context) {
			out.OnResync(func(ctx context.Context) error { return out.Send(ctx, "the whole state") })
		}
	}), nodetest.Setup{})
	if got := nodetest.Next[string](n, "out"); got != "the whole state" {
		t.Errorf("got %q", got)
	}
}

type waitParams struct {
	For  time.Duration `json:"for" default:"2s"`
	Fail bool          `json:"fail"`
}

func TestActions(t *testing.T) {
	n := nodetest.Start(t, define(func(d *node.Decl) func(context.Context) {
		look := node.Action[waitParams, waitParams](d, "look", node.Read, "")
		push := node.Action[waitParams, waitParams](d, "push", node.Act, "")
		serve := func(_ context.Context, p waitParams) (waitParams, error) {
			if p.Fail {
				return p, errors.New("it broke")
			}
			return p, nil
		}
		return func(context.Context) { look.Serve(serve); push.Serve(serve) }
	}), nodetest.Setup{})
	wantClass := func(action string, params any, want node.Class) {
		t.Helper()
		if _, err := nodetest.Call[any](n, action, params); node.ClassOf(err) != want || (err == nil) != (want == 0) {
			t.Errorf("%s %v: got class %d (%v), want %d", action, params, node.ClassOf(err), err, want)
		}
	}

	if got, err := nodetest.Call[map[string]any](n, "look", nil); err != nil || got["for"] != "2s" {
		t.Errorf("got %v, %v", got, err)
	}
	wantClass("look", map[string]any{"for": "soon"}, node.Invalid)
	wantClass("peek", nil, node.Invalid)
	wantClass("look", map[string]any{"fail": true}, node.Transient)
	wantClass("push", map[string]any{"fail": true}, node.Unknown)
	n.Halt()
	wantClass("push", nil, node.Denied)
	wantClass("look", nil, 0)
	n.Resume()
	wantClass("push", nil, 0)
}

func TestDescribeOpensNothingAndNamesMistakes(t *testing.T) {
	type config struct {
		Pin int `json:"pin" required:"true" max:"27"`
	}
	kind := node.Define("thing", "", func(d *node.Decl, _ config) node.Opener {
		node.Output[bool](d, "a.b", "")
		node.Input[bool](d, "x", "")
		node.Input[bool](d, "x", "")
		return func(context.Context) (io.Closer, error) { panic("opened") }
	})
	if problems := kind.Describe(&pb.Setup{Config: `{"pin":3}`}).GetProblems(); len(problems) != 2 {
		t.Errorf("got %v", problems)
	}
	problems := kind.Describe(&pb.Setup{Config: `{"pin":99}`}).GetProblems()
	if len(problems) != 1 || strings.Join(problems[0].GetPath(), ".") != "config.pin" {
		t.Errorf("got %v", problems)
	}
}

func TestProtocolMismatchNamesBothVersions(t *testing.T) {
	err := relay[bool]().Run(t.Context(), &pb.Launch{Version: &pb.Version{Protocol: 99, Release: "9.9.9"}}, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "protocol 1 ") || !strings.Contains(err.Error(), "9.9.9") {
		t.Errorf("got %v", err)
	}
}
