package temperature_test

import (
	"os"
	"path/filepath"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/temperature"
	pb "agentkit/proto/agentkit/v1"
)

func TestSendsGoodReadingsAndFailsBadOnes(t *testing.T) {
	n := nodetest.Start(t, temperature.Kind, nodetest.Setup{})
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(n.SimDir, "temperature", "temperature"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("unplugged")
	if _, err := nodetest.Call[*pb.Temperature](n, "read", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("got %v", err)
	}
	write("0\n")
	n.Send("tick", nil)
	if got := nodetest.Next[map[string]any](n, "reading"); got["celsius"] != 0.0 {
		t.Errorf("got %#v", got)
	}
	write("-3.5")
	if got, err := nodetest.Call[*pb.Temperature](n, "read", nil); err != nil || got.GetCelsius() != -3.5 {
		t.Errorf("got %v, %v", got, err)
	}
}
