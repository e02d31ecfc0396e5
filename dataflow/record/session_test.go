package record

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

// fakeFlow is one connection to a flow of one node.
type fakeFlow struct {
	outputs     []string
	taps        chan func(*pb.Envelope)
	over, ended chan struct{}
}

func newFakeFlow(outputs ...string) *fakeFlow {
	return &fakeFlow{outputs: outputs, taps: make(chan func(*pb.Envelope), 2), over: make(chan struct{}), ended: make(chan struct{})}
}

func (*fakeFlow) Status(context.Context) (supervisor.Status, error) { return supervisor.Status{}, nil }
func (f *fakeFlow) Outputs(context.Context) ([]string, error)       { return f.outputs, nil }
func (*fakeFlow) Sync(context.Context) error                        { return nil }
func (f *fakeFlow) Ended() <-chan struct{}                          { return f.ended }
func (*fakeFlow) Close()                                            {}

func (f *fakeFlow) TapWithProbes(_ context.Context, _ string, handle func(*pb.Envelope)) error {
	f.taps <- handle
	return nil
}

func (f *fakeFlow) AwaitEnd(context.Context) (supervisor.Status, error) {
	select {
	case <-f.over:
		node := supervisor.NodeStatus{ID: "a", State: supervisor.Finished, Inputs: []supervisor.InputStatus{{Name: "in", Dropped: 2}}}
		return supervisor.Status{Nodes: []supervisor.NodeStatus{node}}, nil
	case <-f.ended:
		return supervisor.Status{}, errors.New("cut off")
	}
}

func TestASessionOutlivesItsConnectionAndFindsNewOutputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second, disk := newFakeFlow("a/out"), newFakeFlow("a/out", "b/new", "c/unwanted"), &fakeDisk{}
		session, err := Listen(t.Context(), first, Selection{"a", "b"}, true, disk)
		must(t, err)
		session.Redial = func(context.Context) (Flow, error) { return second, nil }
		go func() {
			(<-first.taps)(sent(1, 1))
			close(first.ended)
			for _, sequence := range []uint64{5, 3} {
				hear := <-second.taps
				time.Sleep(time.Millisecond)
				hear(sent(1, sequence))
				hear(probe(1, sequence))
			}
			close(second.over)
		}()
		summary, err := session.Run(t.Context())
		must(t, err)
		if got := disk.story(t); got != "a1 lost:3 a5 late:2 b3" || len(summary.Outputs) != 2 || summary.Dropped["a/in"] != 2 {
			t.Errorf("got %q and %s", got, jsonText(summary))
		}
	})
}
