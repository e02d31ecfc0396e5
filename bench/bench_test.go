package main

import (
	"math"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"agentkit/bench/internal/gauge"
)

func TestMain(m *testing.M) {
	playRole()
	os.Exit(m.Run())
}

func TestStatistics(t *testing.T) {
	sizes := []int{20, 50, 100, 200}
	over := func(cost func(n float64) float64) float64 {
		return growth(sizes, gauge.Column(sizes, func(n int) float64 { return cost(float64(n)) }))
	}
	for name, c := range map[string]struct{ got, want float64 }{
		"line with an offset": {over(func(n float64) float64 { return 5000 + 3*n }), 1},
		"square":              {over(func(n float64) float64 { return 5000 + n*n }), 2.5},
		"last quarter":        {byQuarter([]float64{1, 1, 2, 2, 3, 3, 4, 6})[3], 5},
		"quarter of one":      {byQuarter([]float64{7})[1], 7},
		"lost":                {lostShare([]outcome{{Sent: 10, Received: 10}, {Sent: 10, Received: 5}}), 0.25},
	} {
		if !(math.Abs(c.got-c.want) < 1e-9) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestOnlyARowWithAGoalGetsAResult(t *testing.T) {
	got := markdown([]row{{"a", "1", "", false}, {"b", "2", "≤ 3", true}, {"c", "4", "≤ 3", false}})
	if want := "| a | 1 |  |  |\n| b | 2 | ≤ 3 | met |\n| c | 4 | ≤ 3 | MISSED |\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

// TestEveryPartMeasures does not judge the figures, which depend on the machine.
func TestEveryPartMeasures(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("builds agentkit and runs flows, on Linux")
	}
	const brief = 200 * time.Millisecond
	l, err := newLab(t.Context(), t.TempDir(), effort{
		rounds: 1, turn: brief / 10, load: brief, idle: brief, sizes: []int{2, 3, 6}, starts: 1, steps: 3, stored: 2000,
		halts: 1, restarts: 1, messages: 1000,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range parts {
		rows, err := p.measure(t.Context(), l)
		if table := markdown(rows); err != nil || len(rows) == 0 || strings.Contains(table, "NaN") {
			t.Errorf("%s: %v\n%s", p.name, err, table)
		}
	}
	t.Run("machines", func(t *testing.T) {
		var cost hubCost
		err := l.withCluster(t.Context(), ring(2), 2, func(c *cluster) error {
			if err := cost.measure(t.Context(), l, c); err != nil {
				return err
			}
			return noticesALoss(t.Context(), c)
		})
		if err != nil || min(cost.memory, cost.cpu, cost.halt, cost.restart, cost.joining) <= 0 {
			t.Errorf("%+v: %v", cost, err)
		}
		if rows, err := measureDaemon(t.Context(), l); err != nil || strings.Contains(markdown(rows), "NaN") {
			t.Errorf("%v\n%s", err, markdown(rows))
		}
	})
	t.Run("android", func(t *testing.T) { measureAndroidBriefly(t, l) })
	t.Run("desktop", func(t *testing.T) { measureDesktopBriefly(t, l) })
}
