package main

import (
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestFlags(t *testing.T) {
	p, err := parse(strings.Fields("-quick -language go -system direct,dora -measure latency -send borrowed -size 40K"), io.Discard)
	races := p.races()
	if err != nil || len(races) != 1 || len(races[0]) != 2 || races[0][1] != timed(compiled, direct, borrowed, 40960) {
		t.Errorf("%v: %v", races, err)
	}
	for args, want := range map[string]string{
		"-language rust":          `"rust" is none of [go python]`,
		"-size 12":                `"12" is not a size`,
		"-size 65M":               `"65M" is not a size`,
		"-size 9007199254740993M": "is not a size",
		"-size 64,":               `"" is not a size`,
		"-write -measure latency": "-write takes no other flag",
		"-quick latency":          `unexpected argument "latency"`,
	} {
		var said strings.Builder
		if _, err := parse(strings.Fields(args), &said); err == nil || !strings.Contains(said.String(), want) {
			t.Errorf("%s: %v; said %q", args, err, &said)
		}
	}
}

func TestSharedMemoryIsToldFromTheHeap(t *testing.T) {
	const maps = "1000-2000 rw-p 00000000 00:00 0 [heap]\n2000-3000 rw-s 00000000 00:1a 7 /dev/shm/1.zenoh\n"
	for address, want := range map[uint64]bool{0x1fff: false, 0x2000: true, 0x2fff: true, 0x3000: false} {
		if isShared(maps, address) != want {
			t.Errorf("%#x: want %v", address, want)
		}
	}
}

// TestAgentKitAndTheFloorAreMeasured does not judge the figures, which depend on the machine.
func TestAgentKitAndTheFloorAreMeasured(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("builds agentkit and runs flows, on Linux")
	}
	const size = 40 << 10
	p := fullPlan()
	p.systems, p.sizes, p.floods = []system{usual, direct, bare}, []int{size}, []flood{{small, usualQueue}}
	p.rounds, p.starts, p.turn, p.warmUp = 1, 1, 2*time.Millisecond, 0
	l, err := newLab(t.Context(), p, t.TempDir())
	if err == nil {
		err = l.buildGo(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	l.venv = l.source(".cache/python/dev")
	for _, spoken := range p.languages {
		t.Run(string(spoken), func(t *testing.T) {
			if l.languages = []language{spoken}; spoken == python {
				if _, err := os.Stat(l.python()); err != nil && os.Getenv("CI") != "true" {
					t.Skip("needs .cache/python/dev, which `make test-tools` installs")
				}
				// Python's starts are dear, and the rest of the method is the same code.
				l.systems, l.measures = []system{direct, bare}, []measure{latency}
			}
			r, err := l.compare(t.Context(), io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range l.systems {
				for _, how := range l.sends {
					if all := r.sum(timed(spoken, s, how, size)); all.sent < 3 || !(all.median() > 0) || all.cpu <= 0 {
						t.Errorf("%s, %s: %+v", s, how, all)
					}
				}
			}
			if cost := medianFootprint(r.footprints[side{spoken, usual}]); spoken == compiled && !(cost.millis > 0 && cost.total > cost.pinned && cost.pinned > 0) {
				t.Errorf("three nodes: %+v", cost)
			}
			if text := r.markdown(); strings.Contains(text, "NaN") || strings.Contains(text, "× dora") {
				t.Errorf("a figure that was not measured:\n%s", text)
			}
		})
	}
}
