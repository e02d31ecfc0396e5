package adb_test

import (
	"fmt"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/ocr/ocrtest"
)

// The simulated phone draws only what its tree has, so the chain leaves the tree out.
func TestOCRFindsAButtonOnARotatedPhone(t *testing.T) {
	ocrtest.Need(t)
	t.Parallel()
	var taps []string
	game := &simphone.App{Package: "org.example.game", Main: func(a *simphone.Activity) {
		button := func(name string) *widget.View { return widget.Button(name, func() { taps = append(taps, name) }) }
		a.Content = widget.Column(widget.Row(button("FILE"), button("HELP")))
	}}
	r := start(t, simphone.Options{Apps: []*simphone.App{game}}, params{})
	r.do("launch", params{"app": game.Package})
	r.phone.Rotate(1)
	result := r.do("click", params{"target": params{"name": "HELP"}, "fallback_chain": []string{"ocr"}})
	r.phone.Do(func() { r.equal(fmt.Sprint(taps, result["perception"]), "[HELP]ocr") })
}
