package daemon

import (
	"testing"

	"agentkit/dataflow/fleet"
)

func TestStaleOrdersHaltAndDoNothingElse(t *testing.T) {
	b := board{new(Daemon)}
	b.Obey(fleet.Orders{Run: "run", Halted: true, Halts: 1}, false)
	if news, _ := b.Report(); !news.Halted || news.Halts != 1 {
		t.Errorf("a stale halt leaves %+v", news)
	}
	b.Obey(fleet.Orders{Run: "run", Halts: 1, Stopping: true}, false)
	if news, _ := b.Report(); !news.Halted || b.orders != nil {
		t.Errorf("a stale resume leaves %+v, and the orders %+v", news, b.orders)
	}
}
