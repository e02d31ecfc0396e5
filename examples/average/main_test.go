package main

import (
	"testing"

	"agentkit/dataflow/node/nodetest"
)

func TestAverage(t *testing.T) {
	n := nodetest.Start(t, kind, nodetest.Setup{Config: map[string]any{"window": 2}})
	for _, step := range [][2]float64{{10, 10}, {20, 15}, {40, 30}} {
		n.Send("value", step[0])
		if mean := nodetest.Next[float64](n, "mean"); mean != step[1] {
			t.Errorf("after %v the mean is %v, want %v", step[0], mean, step[1])
		}
	}
}
