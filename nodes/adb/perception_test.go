package adb_test

import (
	"fmt"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node/nodetest"
)

// OCR cannot read the simulated phone's letters of 3 by 5 dots, so a scripted model points,
// at a place that an upright screen does not have.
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
