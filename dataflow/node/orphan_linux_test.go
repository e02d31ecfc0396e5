package node_test

import (
	"context"
	"io"
	"sync"
	"testing"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/value"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// A direct edge needs no server, so its commands keep coming while no halt can.
func TestNoCommandIsCarriedOutWhileTheSupervisorIsSilent(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	carriedOut := make(chan int, 1000)
	kind := define(func(d *node.Decl) func(context.Context) {
		in := node.Commands[int](d, "in", "")
		return func(context.Context) {
			in.On(func(_ context.Context, n int) error { carriedOut <- n; return nil })
		}
	})
	server, err := broker.Start()
	must(err)
	defer server.Close()
	core, err := bus.Dial(server.Issue("core", broker.Subjects.CoreRights()))
	must(err)
	defer core.Close()
	reports := make(chan *pb.Report, 1000)
	must(bus.Listen(core, core.Report("rx"), func(_ string, report *pb.Report) { reports <- report }))
	sender, err := core.NewSender("tx", "out", []*pb.Receiver{{Output: "out", Node: "rx", Input: "in", Backpressure: true}}, nil)
	must(err)

	setup := &pb.Setup{Id: "rx", Inputs: []*pb.Wire{{Input: "in", Node: "tx", Output: "out", QueueSize: 4, Backpressure: true, Direct: true}}}
	ctx, kill := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer kill()
	running.Go(func() {
		_ = kind.Run(ctx, &pb.Launch{Version: version.Current(), Setup: setup, Bus: server.Issue("rx", broker.Subjects.NodeRights(setup))}, io.Discard)
	})
	// round waits for a report, and then sends a command. It returns the input's counts.
	round := func(n int, heartbeat bool) (counts *pb.InputReport) {
		select {
		case report := <-reports:
			if heartbeat {
				must(core.Post(core.Control("rx"), &pb.Control{Boot: report.GetBeacon().GetBoot(), Started: true}))
			}
			if len(report.GetInputs()) > 0 {
				counts = report.GetInputs()[0]
				must(sender.Send(ctx, value.FromJSON([]byte{byte('0' + n)}), nil))
			}
		case <-ctx.Done():
			t.Fatal("the node has stopped reporting")
		}
		return counts
	}
	await := func(n int) {
		for done := false; !done; {
			round(n, true)
			for time.Sleep(20 * time.Millisecond); len(carriedOut) > 0; {
				done = <-carriedOut == n || done
			}
		}
	}

	await(1)
	for silent := time.Now(); time.Since(silent) < 3*time.Second; {
		round(1, false)
	}
	for dropped, tries := round(1, false).GetDropped(), 0; round(1, false).GetDropped() == dropped; tries++ {
		if tries == 10 {
			t.Fatal("the node goes on carrying out commands")
		}
	}
	await(2)
}
