package adb_test

import (
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/ocr/ocrtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// A scripted model points at a place that an upright screen does not have.
func TestAPlaceInAPictureIsTappedOnARotatedPhone(t *testing.T) {
	t.Parallel()
	var taps []string
	game := &simphone.App{Package: "org.example.game", Main: func(a *simphone.Activity) {
		button := func(name string) *widget.View { return widget.Button(name, func() { taps = append(taps, name) }) }
		a.Content = widget.Column(widget.Row(button("FILE"), button("HELP")))
	}}
	locate := func(string, []byte) (any, error) {
		return params{"found": true, "x": 2000, "y": 108, "text": "HELP", "bounds": params{"x": 1950, "y": 90, "width": 100, "height": 36}}, nil
	}
	config := params{"fallback_chain": []string{"vision"}, "critical_words": []string{}}
	r := startWith(t, adbtest.Start(t), simphone.Options{Apps: []*simphone.App{game}}, nodetest.Setup{Config: config, Calls: locate})
	r.do("launch", params{"app": game.Package})
	r.phone.Rotate(1)
	result := r.do("click", params{"target": params{"name": "HELP"}})
	r.phone.Do(func() { r.equal(fmt.Sprint(taps, result["perception"]), "[HELP]vision") })
}

// neverStill works by real OCR a rotated phone whose tree uiautomator cannot read.
func neverStill(t *testing.T, server *adbtest.Server) {
	ocrtest.Need(t)
	config := keyed{"fallback_chain": []string{"tree", "ocr", "vision"}, "apps": []string{shownApp}}
	r := startScreen(t, server, withDumps, config, func(p *appPhone, a *simphone.Activity) {
		pause := p.button("Pause", "pause").With(func(v *widget.View) { v.OnLongClick = func() { p.report("held") } })
		showing(widget.Row(p.button("Delete", "delete"), pause))(p, a)
	})
	once := func(name string, more keyed) keyed {
		p := keyed{"target": byName(name), "timeout": "0s"}
		maps.Copy(p, more)
		return p
	}
	r.Rotate(1)
	r.do("click", once("Pause", keyed{"fallback_chain": []string{"ocr"}}), "perception:ocr")
	r.fails(node.Perception, "click", once("Quit", keyed{"fallback_chain": []string{"ocr"}}), "such as", `"Pause"`)
	ref := r.do("read", once("Pause", nil), "perception:tree")

	r.SetAnimating(true)
	dumps := r.ran("uiautomator")
	r.do("click", once("Pause", nil), "perception:ocr", "truncated:true", "could not be seen afterwards")
	if dumps = r.ran("uiautomator") - dumps; dumps != 2 {
		t.Errorf("the click took %d dumps, each of which waits 10 s on a real phone; want one before it and one after", dumps)
	}
	r.do("long_press", once("Pause", keyed{"duration": "600ms"}), "perception:ocr")
	r.do("swipe", once("Pause", keyed{"direction": "down"}), "perception:ocr")
	r.fails(node.Denied, "click", once("Delete", nil))
	r.fails(node.Perception, "click", once("Quit", nil), "never stops changing", `ocr: "Quit" is not among`, "a password cannot be blanked")
	r.fails(node.Perception, "click", once("Pause", keyed{"fallback_chain": []string{"tree"}}), "never stops changing")
	r.fails(node.Perception, "click", keyed{"target": keyed{"x": 100, "y": 250}, "timeout": "0s"}, "never stops changing")
	r.fails(node.Perception, "type", once("Pause", keyed{"text": "a"}), "nothing is typed")

	// In a split screen, the other half may be any app's.
	r.Intercept(func(c *simphone.Call, run func() int) int {
		if c.Argv[0] != "dumpsys" {
			return run()
		}
		out, text := c.Stdout, new(strings.Builder)
		c.Stdout = text
		status := run()
		_, _ = io.WriteString(out, strings.ReplaceAll(text.String(), "frame=[0,0][2400,1080]", "frame=[0,0][1200,1080]"))
		return status
	})
	r.fails(node.Perception, "click", once("Pause", nil), "outside the window in front")
	r.Intercept(nil)

	r.SetAnimating(false)
	r.do("read", keyed{"target": keyed{"ref": ref["ref"]}}, "Pause")
	r.SetAnimating(true)
	if err := r.Launch("sim.settings"); err != nil {
		t.Fatal(err)
	}
	r.fails(node.Denied, "click", once("Settings", nil), "not among the node's apps")
	r.saw("pause", "pause", "held")
}
