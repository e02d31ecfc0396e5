package adb_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"sync/atomic"
	"testing"

	"golang.org/x/image/draw"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/picture"
	pb "agentkit/proto/agentkit/v1"
)

// screenshots checks that the picture's pixels are the tree's: the simulated phone draws a ticked
// box in blue, which must be where the tree says, and a ticked password field, of which no blue may be left.
func screenshots(t *testing.T, server *adbtest.Server) {
	ticked := func(v *widget.View) { v.Checked = true }
	r := startScreen(t, server, withPortal, nil, showing(widget.Button("Blue", nil).With(ticked), passwordField().With(ticked)))
	var panel atomic.Pointer[image.Rectangle]
	r.Intercept(func(c *simphone.Call, run func() int) int {
		shown := panel.Load()
		if c.Argv[0] != "screencap" || shown == nil {
			return run()
		}
		out, display := c.Stdout, new(bytes.Buffer)
		c.Stdout = display
		status := run()
		img, _ := png.Decode(display)
		whole := image.NewRGBA(image.Rectangle{Max: shown.Max.Add(shown.Min)})
		draw.NearestNeighbor.Scale(whole, *shown, img, img.Bounds(), draw.Src, nil)
		encoded, _ := picture.Encode(whole)
		_, _ = out.Write(encoded.Data)
		return status
	})
	for _, c := range []struct {
		name        string
		turns, w, h int
		// panel is where the display is on a phone that pictures its panel.
		panel *image.Rectangle
	}{
		{"turned", 1, 0, 0, nil},
		{"overridden", 0, 720, 1280, nil},
		{"overridden, and pictured on the panel", 0, 720, 1280, new(image.Rect(0, 240, 1080, 2160))},
		{"that, and turned", 3, 720, 1280, new(image.Rect(240, 0, 2160, 1080))},
	} {
		r.Rotate(c.turns)
		r.Resize(c.w, c.h)
		panel.Store(c.panel)
		b := r.do("read", keyed{"target": byName("Blue")})["bounds"].(keyed)
		at := func(key string) int { return int(b[key].(int64)) }
		want := image.Rect(0, 0, at("width"), at("height")).Add(image.Pt(at("x"), at("y")))
		shot := r.do("screenshot", nil, "blanked in grey: 1")
		img, err := picture.Decode(r.node.Load(&pb.Artifact{Sha256: shot["image"].(keyed)["sha256"].(string)}))
		if err != nil {
			t.Fatal(err)
		}
		var blue image.Rectangle
		for i := 0; i < len(img.Pix); i += 4 {
			if x, y := i/4%img.Rect.Dx(), i/img.Stride; img.RGBAAt(x, y) == (color.RGBA{0x1a, 0x5f, 0xb4, 0xff}) {
				blue = blue.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if want = want.Inset(widget.CharWidth / 2); !blue.In(want.Inset(-2)) || !want.Inset(2).In(blue) {
			t.Errorf("%s: blue is at %v in the picture, and at %v by the tree", c.name, blue, want)
		}
	}
}
