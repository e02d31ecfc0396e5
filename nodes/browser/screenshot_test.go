package browser

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"strings"
	"testing"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/picture"
	pb "agentkit/proto/agentkit/v1"
)

// The picture's pixels must be the tree's, or a password is blanked in the wrong place and a point misses.
func TestScreenshotAgreesWithTheTree(t *testing.T) {
	t.Parallel()
	chromiumtest.Need(t)
	const field = `<input type=password value=hunter2 style="background:#f00;color:#f00;border:0">`
	other := newSite(t, map[string]string{"/": field + "<button>Framed</button>"})
	s := newSite(t, map[string]string{"/": `<body style="margin:900px 0 0 700px;width:3000px;height:3000px">
		<button aria-label=Green onclick="document.title='hit'" style="background:#0f0;border:0;width:60px;height:30px"></button>` + field +
		`<br><iframe style="transform:scale(.8)" height=50 src="` + other.URL + `"></iframe>`})
	// It is attached to, since a browser of the node's own always has a scale factor of 1.
	profile := t.TempDir()
	zooms := fmt.Sprintf(`{"partition":{"per_host_zoom_levels":{"x":{"localhost":{"zoom_level":%g}}}}}`, math.Log(1.5)/math.Log(1.2))
	if err := errors.Join(os.Mkdir(profile+"/Default", 0o700), os.WriteFile(profile+"/Default/Preferences", []byte(zooms), 0o600)); err != nil {
		t.Fatal(err)
	}
	theirs, err := chromium.Start(t.Context(), chromium.Options{
		Profile: profile, Width: 800, Height: 600, Flags: []string{"--remote-debugging-port=0", "--force-device-scale-factor=2"},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = theirs.Close() })
	var port string
	eventually(t, "the browser to listen", func() (ok bool) {
		text, _ := os.ReadFile(profile + "/DevToolsActivePort")
		port, _, ok = strings.Cut(string(text), "\n")
		return ok
	})
	d := open(t, object{"connect": "127.0.0.1:" + port})

	for url, ratio := range map[string]string{s.URL: "2", strings.Replace(s.URL, "127.0.0.1", "localhost", 1): "3"} {
		d.do("navigate", object{"url": url})
		d.do("wait", object{"target": named("Framed"), "timeout": "25s"})
		is(t, d.eval("scrollTo(600, 850), devicePixelRatio"), ratio)
		b := call[struct {
			Bounds struct{ X, Y, Width, Height float64 }
		}](d, "read", object{"target": named("Green")}).Bounds
		shot := call[struct {
			Image *pb.Artifact
			Notes []string
		}](d, "screenshot", nil)
		img, err := picture.Decode(d.Load(shot.Image))
		if err != nil {
			t.Fatal(err)
		}
		green, want := boxOf(img, color.RGBA{G: 255, A: 255}), image.Rect(int(b.X), int(b.Y), int(b.X+b.Width), int(b.Y+b.Height))
		if !green.In(want.Inset(-1)) || !want.Inset(3).In(green) {
			t.Fatalf("at a ratio of %s, the button is at %v in the picture, and at %v in the tree", ratio, green, want)
		}
		if red := boxOf(img, color.RGBA{R: 255, A: 255}); !red.Empty() {
			t.Errorf("at a ratio of %s, a password field shows at %v", ratio, red)
		}
		has(t, shot.Notes, "blanked in grey: 2")
		is(t, d.do("click", object{"target": object{"x": green.Max.X - 2, "y": green.Max.Y - 2}}).Title, "hit")
	}
}

func boxOf(img *image.RGBA, c color.RGBA) (box image.Rectangle) {
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			if img.RGBAAt(x, y) == c {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}
