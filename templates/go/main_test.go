package main

import (
	"os"
	"path/filepath"
	"testing"

	"agentkit/dataflow/node/nodetest"
)

func TestNode(t *testing.T) {
	n := nodetest.Start(t, kind, nodetest.Setup{Config: config{File: "unused"}})
	simulate := func(text string) {
		if err := os.WriteFile(filepath.Join(n.SimDir, "my-device.value"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	simulate("7\n")
	n.Send("tick", 1)
	if got := nodetest.Next[reading](n, "reading"); got.Value != 7 {
		t.Errorf("a tick sent %v, want 7", got.Value)
	}

	simulate("8\n")
	if got, err := nodetest.Call[reading](n, "read", nil); err != nil || got.Value != 8 {
		t.Errorf("read gave %v (%v), want 8", got.Value, err)
	}

	simulate("garbage\n")
	if got, err := nodetest.Call[reading](n, "read", nil); err == nil {
		t.Errorf("read gave %v for garbage, want an error", got.Value)
	}
}
