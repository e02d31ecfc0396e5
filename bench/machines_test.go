package main

import (
	"context"
	"testing"
	"time"
)

func TestASmallOrShakyRunMeetsNoGoalOfSize(t *testing.T) {
	steady, shaky := make([]hubCost, 3), []hubCost{{}, {losses: 1}, {}}
	for name, c := range map[string]struct {
		row  row
		want bool
	}{
		"50 machines":      {hubRows([]int{10, 25, 50}, steady)[0], true},
		"20 machines":      {hubRows([]int{4, 10, 20}, steady)[0], false},
		"one was lost":     {hubRows([]int{10, 25, 50}, shaky)[0], false},
		"ten million":      {leakRow([]footprint{{private: 30}, {private: 30, messages: 10e6}}), true},
		"one million":      {leakRow([]footprint{{private: 30}, {private: 30, messages: 1e6}}), false},
		"growth over them": {leakRow([]footprint{{private: 30}, {private: 32, messages: 10e6}}), false},
	} {
		if c.row.met != c.want {
			t.Errorf("%s: %+v", name, c.row)
		}
	}
}

// noticesALoss ends a daemon, and fails unless that is counted. It holds the count to the hub's wording.
func noticesALoss(ctx context.Context, c *cluster) error {
	began := time.Now()
	if err := c.daemons[0].stop(); err != nil {
		return err
	}
	return c.hub.poll(ctx, func() (bool, error) {
		count, err := losses(c.hub.state, began)
		return count > 0, err
	})
}
