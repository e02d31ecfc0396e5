package adb_test

import (
	"sync/atomic"
	"testing"
	"time"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/adb"
	"agentkit/nodes/screentree"
	pb "agentkit/proto/agentkit/v1"
)

// dumpTime is what uiautomator takes on a slow phone.
const dumpTime = 3 * time.Second

// slowLooks wires the tree output to a screen-tree node, and counts heartbeats between two dumps.
func slowLooks(t *testing.T, server *adbtest.Server) {
	status := widget.Text("Disconnected")
	phone := showApp(t, withDumps, showing(status))
	var dumps atomic.Int32
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		if c.Argv[0] != "uiautomator" {
			return run()
		}
		defer dumps.Add(1)
		select {
		case <-time.After(dumpTime):
		case <-t.Context().Done():
		}
		return run()
	})
	config := keyed{"server": server.Address(), "serial": server.Attach(t, phone, adbd.Options{}).Address()}
	screen := nodetest.Start(t, adb.Kind, nodetest.Setup{Config: config, Real: true})
	reader := nodetest.Start(t, screentree.Kind, nodetest.Setup{Config: keyed{"queries": keyed{"up": keyed{"target": keyed{"text": "Connected"}}}}})
	relay := func() bool {
		reader.Send("tree", nodetest.Next[*pb.TreeUpdate](screen, "tree"))
		return nodetest.Next[bool](reader, "up")
	}
	if relay() {
		t.Fatal("it is connected from the start")
	}
	phone.Do(func() { status.Text = "Connected" })
	beats := int32(0)
	for !relay() {
		if beats++; beats > 100 {
			t.Fatal("the change does not arrive")
		}
	}
	if beats <= dumps.Load() {
		t.Errorf("there were %d heartbeats in the time of %d dumps", beats, dumps.Load())
	}
}
