package supervisor

import (
	"math"
	"slices"
	"testing"
	"time"

	"agentkit/dataflow/graph"
)

func TestBackoff(t *testing.T) {
	const s, gaveUp = time.Second, -1
	for name, c := range map[string]struct {
		policy graph.Restart
		// lives are how long each process ran, and want the wait after each.
		lives, want []time.Duration
	}{
		"doubles up to the limit": {
			graph.Restart{Delay: s, MaxDelay: 5 * s},
			[]time.Duration{0, 0, 0, 0, 0}, []time.Duration{s, 2 * s, 4 * s, 5 * s, 5 * s},
		},
		"is quick again after a steady run": {
			graph.Restart{Delay: s, MaxDelay: 30 * s},
			[]time.Duration{0, 0, steadyAfter, 0}, []time.Duration{s, 2 * s, s, 2 * s},
		},
		"gives up at max_restarts, however steady the runs": {
			graph.Restart{Max: 2, Delay: s, MaxDelay: 30 * s},
			[]time.Duration{time.Hour, time.Hour, time.Hour}, []time.Duration{s, s, gaveUp},
		},
		"counts only within the window": {
			graph.Restart{Max: 2, Window: 10 * s, Delay: s, MaxDelay: 30 * s},
			[]time.Duration{0, 0, 10 * s, 0, 0}, []time.Duration{s, 2 * s, s, 2 * s, gaveUp},
		},
		"does not overflow": {
			graph.Restart{Delay: math.MaxInt64/2 + 1, MaxDelay: math.MaxInt64},
			[]time.Duration{0, 0}, []time.Duration{math.MaxInt64/2 + 1, math.MaxInt64},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var b backoff
			var got []time.Duration
			now := time.Unix(0, 0)
			for _, lived := range c.lives {
				now = now.Add(lived)
				delay, again := b.next(c.policy, now, lived)
				if !again {
					got = append(got, gaveUp)
					break
				}
				got, now = append(got, delay), now.Add(delay)
				b.count(now)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestEndlessRestartsTakeNoMemory(t *testing.T) {
	var b backoff
	for range 1000 {
		b.next(graph.Restart{Delay: time.Second, MaxDelay: time.Second}, time.Now(), 0)
		b.count(time.Now())
	}
	if b.total != 1000 || len(b.recent) > 1 {
		t.Errorf("counted %d restarts and remembers %d", b.total, len(b.recent))
	}
}
