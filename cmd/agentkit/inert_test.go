package main

import (
	"strings"
	"testing"

	"agentkit/dataflow/supervisor"
)

// A program on another machine names its own kind.
func TestStatusKeepsAKindFromWorkingTheTerminal(t *testing.T) {
	got := formatStatus(supervisor.Status{Nodes: []supervisor.NodeStatus{{ID: "a", Kind: "\x1b[2J\nb", Machine: "pi"}}})
	if !strings.Contains(got, `\u001b[2J\nb`) {
		t.Errorf("got %q", got)
	}
}

func TestJSONCannotWorkTheTerminal(t *testing.T) {
	if got, err := jsonLine("<é\x1b\u009b2J\u202e"); err != nil || string(got) != `"<é\u001b\u009b2J\u202e"`+"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
