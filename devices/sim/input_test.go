package sim

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/devices/gpio"
)

func TestInputPlaysItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := Board(t.TempDir())
		in, err := board.Input(gpio.Sense{Line: gpio.Line{Name: "pin 11", ActiveLow: true}, Bias: gpio.PullUp, Debounce: 50 * time.Millisecond})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = in.Close() }()
		if _, err := board.Output(gpio.Line{Name: "GPIO17"}, false); err == nil || !strings.Contains(err.Error(), "busy") {
			t.Errorf("a second owner got %v", err)
		}
		var last gpio.Edge
		for _, step := range []struct {
			text   string
			length time.Duration
			want   gpio.Edge
		}{
			{"0", 35 * time.Millisecond, gpio.Edge{}}, // a bounce
			{"1\n", time.Second, gpio.Edge{}},
			{"0\r\n", time.Second, gpio.Edge{On: true, Sequence: 1}},
			{"", time.Second, gpio.Edge{On: true, Sequence: 1}},
			{"20Hz", time.Second, gpio.Edge{On: true, Sequence: 1}}, // too fast for the debounce
			{"5 hz", 1050 * time.Millisecond, gpio.Edge{On: true, Sequence: 11}},
			{"1", time.Second, gpio.Edge{Sequence: 12}},
		} {
			if err := os.WriteFile(filepath.Join(string(board), "gpio", "GPIO17"), []byte(step.text), 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), step.length)
			for ctx.Err() == nil && err == nil {
				var edges []gpio.Edge
				if edges, err = in.Edges(ctx); len(edges) > 0 {
					last = edges[0]
				}
			}
			if cancel(); err != nil || last != step.want {
				t.Fatalf("after %q the last edge is %v (%v), want %v", step.text, last, err, step.want)
			}
		}
	})
}

func FuzzParseWave(f *testing.F) {
	for _, text := range []string{"0", "1", "2", "75Hz", "NaNHz", "InfHz", "-1Hz", "1e9Hz", "Hz"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, ok := parseWave(text)
		if playable := text == "0" || text == "1" || w.hertz > 0 && w.hertz <= maxHertz; ok && !playable {
			t.Errorf("%q gave %v", text, w)
		}
	})
}
