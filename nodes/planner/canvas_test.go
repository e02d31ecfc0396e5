package planner

import (
	"slices"
	"strings"
	"testing"
)

func TestTheChainIsOfferedOnceACanvasIsSeen(t *testing.T) {
	r := newRig(t)
	pages := []string{"document \"Art\"\n  link \"canvas prints\" [e2]", "document \"Game\"\n  canvas [e3]"}
	r.serve = func(action string, _ object) (result any, _ error) {
		if action == "web.snapshot" {
			result, pages = object{"text": pages[0]}, pages[1:]
		}
		return result, nil
	}
	r.passes("x", inOrder(calls("web.snapshot", `{}`), calls("web.snapshot", `{}`)))
	for i, turn := range r.server.Turns()[:3] {
		click := string(turn.Tools[slices.Index(toolNames(turn), "web.click")].Params)
		if want := i == 2; strings.Contains(click, chainParam) != want || strings.Contains(told(turn), canvasAdvice) != want {
			t.Errorf("turn %d: click takes %s, after %s", i, click, told(turn))
		}
	}
}
