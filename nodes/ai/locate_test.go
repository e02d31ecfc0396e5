package ai

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"strings"
	"testing"

	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
	"agentkit/bridges/picture"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

type upload struct {
	Data        []byte `json:"data"`
	Description string `json:"description"`
}

// locator stores an image, which only a node can, and has a scripted model server locate something in it.
func locator(t *testing.T, server *llmtest.Server) *nodetest.Node {
	return nodetest.Start(t, node.Define("camera", "", func(d *node.Decl, _ node.None) node.Opener {
		find := node.Action[upload, location](d, "find", node.Read, "")
		return func(context.Context) (io.Closer, error) {
			m, err := llm.New(server.Config(), os.Getenv)
			find.Serve(func(ctx context.Context, p upload) (location, error) {
				artifact, err := node.Store(ctx, "image/png", p.Data)
				if err != nil {
					return location{}, err
				}
				return locate(ctx, m, sought{artifact, p.Description})
			})
			return nil, err
		}
	}), nodetest.Setup{})
}

func TestLocateMapsTheAnswerBack(t *testing.T) {
	// The script points at the white in the picture that it is sent, in thousandths and y first, as Gemini would.
	n := locator(t, llmtest.Start(t, func(turn llmtest.Turn) llmtest.Answer {
		img, _ := picture.Decode(turn.Messages[0].Images[0].Data)
		var box image.Rectangle
		for i := 0; i < len(img.Pix); i += 4 {
			if x, y := i/4%img.Rect.Dx()*1000/img.Rect.Dx(), i/img.Stride*1000/img.Rect.Dy(); img.Pix[i] > 127 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		return llmtest.Answer{Text: fmt.Sprintf(`{"matches": [{"top": %d, "left": %d, "bottom": %d, "right": %d, "text": "Go", "confidence": 0.9}]}`,
			box.Min.Y, box.Min.X, box.Max.Y, box.Max.X)}
	}))
	for _, size := range []image.Point{{400, 2000}, {320, 200}} {
		img := image.NewGray(image.Rectangle{Max: size})
		for i := range 40 * 20 {
			img.SetGray(size.X-60+i%40, size.Y-40+i/40, color.Gray{255})
		}
		encoded, _ := picture.Encode(img)
		got, err := nodetest.Call[location](n, "find", upload{encoded.Data, "Go"})
		if err != nil || !got.Found || *got.Bounds != (bounds{float64(size.X - 60), float64(size.Y - 40), 40, 20}) || int(*got.X) != size.X-40 || int(*got.Y) != size.Y-30 {
			t.Errorf("in %v: got %+v at %+v, %v", size, got, got.Bounds, err)
		}
	}
}

func TestLocateNeverGuesses(t *testing.T) {
	match := func(left, top, right, bottom, confidence float64) sighting {
		return sighting{"", left, top, right, bottom, confidence}
	}
	for _, c := range []struct {
		want    string
		matches []sighting
	}{
		{missing, nil},
		{several, []sighting{match(0, 0, 9, 9, 1), match(20, 0, 29, 9, 0.2)}},
		{unsure, []sighting{match(0, 0, 9, 9, 0.6)}},
		{outside, []sighting{match(0, 620, 9, 640, 1)}},
		{outside, []sighting{match(-5, 0, 9, 9, 1)}},
		{outside, []sighting{match(50, 0, 9, 9, 1)}},
		{outside, []sighting{match(0.1, 0.1, 0.4, 0.2, 1)}},
	} {
		if got := judge(c.matches, image.Pt(1000, 625), image.Pt(1280, 800)); got.Outcome != c.want || got.Found || got.X != nil || got.Bounds != nil || got.Reason == "" {
			t.Errorf("%v: got %+v, want %s", c.matches, got, c.want)
		}
	}

	n := locator(t, serve(t, llmtest.Answer{Text: `{"matches": [{"box_2d": [1, 2, 30, 40]}]}`}))
	small, _ := picture.Encode(image.NewGray(image.Rect(0, 0, 9, 9)))
	for says, p := range map[string]upload{"twice": {small.Data, "Go"}, "description": {small.Data, " "}, "damaged": {small.Data[:40], "Go"}} {
		if _, err := nodetest.Call[location](n, "find", p); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
