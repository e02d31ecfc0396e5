package system_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/system"
)

func TestAShellPlaysTheMachine(t *testing.T) {
	n := nodetest.Start(t, system.Kind, nodetest.Setup{})
	dir := filepath.Join(n.SimDir, "system", "system")
	write := func(field, text string) {
		if err := os.WriteFile(filepath.Join(dir, field), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	n.Send("tick", nil)
	got := nodetest.Next[map[string]any](n, "reading")
	if _, has := got["gpu_percent"]; has || fmt.Sprint(got["celsius"]) != "45" || got["throttled"] != false {
		t.Errorf("by default: %v", got)
	}

	for field, text := range map[string]string{"celsius": "hot", "load1": "true", "celcius": "85", "uptime": `1,"load5":2`} {
		write(field, text)
		if _, err := nodetest.Call[map[string]any](n, "read", nil); node.ClassOf(err) != node.Transient || !strings.Contains(err.Error(), field) {
			t.Errorf("%s in %s gave %v", text, field, err)
		}
		if err := os.Remove(filepath.Join(dir, field)); err != nil {
			t.Fatal(err)
		}
	}

	write("celsius", "null")
	write("throttled", "true\n")
	write("gpu_percent", "0")
	got, err := nodetest.Call[map[string]any](n, "read", nil)
	if _, has := got["celsius"]; err != nil || has || got["throttled"] != true || fmt.Sprint(got["gpu_percent"]) != "0" {
		t.Errorf("got %v, %v", got, err)
	}
}
