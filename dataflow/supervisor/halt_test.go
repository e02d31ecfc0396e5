package supervisor

import (
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

func TestOnlyARunningActuatorConfirmsAHalt(t *testing.T) {
	s := &Supervisor{epoch: 1}
	for name, c := range map[string]struct {
		report *pb.Report
		behind bool
	}{
		"has carried it out": {&pb.Report{Phase: pb.Phase_PHASE_READY, Beacon: &pb.Beacon{Epoch: 1}}, false},
		"has not heard yet":  {&pb.Report{Phase: pb.Phase_PHASE_READY, Beacon: &pb.Beacon{}}, true},
		"has failed at it":   {&pb.Report{Phase: pb.Phase_PHASE_ENDED, Beacon: &pb.Beacon{Epoch: 1}, Error: "no device"}, true},
		"is starting again":  {nil, true},
	} {
		if got := s.behind(&member{mayDrive: true, life: &life{report: c.report}}); got != c.behind {
			t.Errorf("one that %s: behind is %v", name, got)
		}
	}
}
