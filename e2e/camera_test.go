//go:build linux

package e2e

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestExampleFollow(t *testing.T) {
	venv := pythonEnv(t, "dev")
	sdk, err := filepath.Abs("../python/src")
	check(t, err)
	e := copyExample(t, "follow", "PYTHONPATH="+sdk)
	e.write("dataflow.yml", regexp.MustCompile(`python: .venv\n +build: .*`).ReplaceAllLiteralString(e.read("dataflow.yml"), "python: "+venv))
	e.serve()
	// awaitAngle repeats an act until the servo's pulses are for an angle in a range.
	awaitAngle := func(low, high float64, act func()) {
		t.Helper()
		check(t, until(func() error {
			act()
			var share float64
			_, _ = fmt.Sscan(e.read("state/sim/pwm/GPIO18"), &share) // none counts as off
			if angle := (share*20 - 1) * 180; angle < low || angle > high {
				return fmt.Errorf("the servo is at %.1f degrees, want %.1f to %.1f", angle, low, high)
			}
			return nil
		}))
	}
	awaitAngle(60, 85, func() {}) // the ball swings by itself

	for _, x := range []float64{0.05, 0.7, 0.3} {
		want, hops := 90-math.Atan((2*x-1)*math.Tan(math.Pi/6))*180/math.Pi, 0
		awaitAngle(want-1, want+1, func() {
			hops++
			e.write("state/sim/camera/camera", fmt.Sprint(x, 0.2+0.3*float64(hops%3)))
		})
	}
	if out := e.agentkit(0, "call", "camera.snapshot").stdout; !strings.Contains(out, `"mime":"image/jpeg"`) || !strings.Contains(out, `"width":640`) {
		t.Errorf("the snapshot is %s", out)
	}
	nodes, err := e.nodes()
	check(t, err)
	for _, node := range nodes {
		if dropped := fmt.Sprint(node["dropped"]); node["id"] == "finder" && dropped != "0" {
			t.Errorf("the finder dropped %s frames, so no recording of it could be checked", dropped)
		}
	}
	e.stop()
}
