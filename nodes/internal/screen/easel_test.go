package screen

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"
	"slices"
	"sync"
	"testing"

	"agentkit/bridges/ocr"
	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// The elements of every easel.
const (
	easelRoot uitree.ID = iota + 1
	easelCanvas
)

// stroke is a text on an easel. It is painted as a box whose colour stands for the text.
type stroke struct {
	text       string
	x, y       int
	confidence float64
}

func (s stroke) box() image.Rectangle { return image.Rect(s.x-20, s.y-5, s.x+20, s.y+5) }

// easel is a simulated screen with a canvas, a simulated OCR and a scripted model. It
// shows that the chain decides rightly, and nothing about how well anything is read.
type easel struct {
	Screen
	*rig

	mu sync.Mutex
	// nodes lie above the canvas, the last on top.
	nodes   []*uitree.Node
	strokes []stroke
	palette []stroke
	focus   uitree.ID
	log     []string
	// on is called under the lock with the name of each method, and may make it fail.
	on func(method string) error
	// model answers ai.locate, under the lock.
	model    func() (any, error)
	pictures int
}

func startEasel(t *testing.T, config object, strokes ...stroke) *easel {
	t.Helper()
	e := &easel{rig: &rig{t: t}, strokes: strokes}
	kind := node.Define("easel", "A simulated canvas.", func(d *node.Decl, c Config) node.Opener {
		actor := Declare(d, c)
		actor.reader.read, actor.reader.languages = e.recognise, ocr.LanguagesFor("")
		return func(ctx context.Context) (io.Closer, error) {
			actor.Serve(ctx, e)
			return nil, nil
		}
	})
	e.node = nodetest.Start(t, kind, nodetest.Setup{Unheard: true, Config: config, Calls: func(action string, params []byte) (answer any, err error) {
		var p struct{ Description string }
		_ = json.Unmarshal(params, &p) // the log shows a mistake
		e.edit(func() {
			e.log = append(e.log, action+" "+p.Description)
			answer, err = e.model()
		})
		return answer, err
	}})
	e.node.Approve = func(target string) bool { e.asked = append(e.asked, target); return false }
	return e
}

func (e *easel) edit(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

// add puts an element with a stroke's box into the tree.
func (e *easel) add(role uitree.Role, s stroke, state uitree.State) *uitree.Node {
	b := s.box()
	n := &uitree.Node{ID: uitree.ID(10 + len(e.nodes)), Role: role, Name: s.text, State: state}
	n.Bounds = uitree.Rect{X0: float64(b.Min.X), Y0: float64(b.Min.Y), X1: float64(b.Max.X), Y1: float64(b.Max.Y)}
	e.nodes = append(e.nodes, n)
	return n
}

// did checks the gestures and the questions to the model since it was last called.
func (e *easel) did(want ...string) {
	e.t.Helper()
	var got []string
	if e.edit(func() { got, e.log = e.log, nil }); !slices.Equal(got, want) {
		e.t.Errorf("got %q, want %q", got, want)
	}
}

func (e *easel) call(method string, do func()) (err error) {
	e.edit(func() {
		if e.on != nil {
			err = e.on(method)
		}
		if err == nil {
			do()
		}
	})
	return err
}

func (e *easel) Look(context.Context) (*uitree.Tree, error) {
	root := &uitree.Node{ID: easelRoot, Role: "rootWebArea", URL: "https://game.example/", Children: []uitree.ID{easelCanvas}}
	update := uitree.Update{Root: easelRoot, Nodes: []*uitree.Node{root, {ID: easelCanvas, Role: "canvas", AuthorID: "board", Bounds: uitree.Rect{X1: 200, Y1: 100}}}}
	if err := e.call("Look", func() {
		for _, n := range e.nodes {
			root.Children, update.Nodes = append(root.Children, n.ID), append(update.Nodes, new(*n))
		}
		update.Focus = e.focus
	}); err != nil {
		return nil, err
	}
	return (*uitree.Tree)(nil).Apply(update)
}

func (e *easel) Screenshot(context.Context) (uitree.Picture, error) {
	img := image.NewRGBA(image.Rect(0, 0, 200, 160))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	if err := e.call("Screenshot", func() {
		e.pictures++
		for _, s := range e.strokes {
			ink := stroke{text: s.text, confidence: s.confidence}
			if !slices.Contains(e.palette, ink) {
				e.palette = append(e.palette, ink)
			}
			draw.Draw(img, s.box(), image.NewUniform(color.RGBA{R: uint8(slices.Index(e.palette, ink)), A: 255}), image.Point{}, draw.Src)
		}
	}); err != nil {
		return uitree.Picture{}, err
	}
	return picture.Encode(img)
}

// recognise finds each box by its top left corner. A stroke with no text is an icon.
func (e *easel) recognise(_ context.Context, img image.Image, _ ocr.Options) (lines []ocr.Line, err error) {
	pixels := img.(*image.RGBA)
	err = e.call("OCR", func() {
		for y := range pixels.Rect.Dy() {
			for x := range pixels.Rect.Dx() {
				c := pixels.RGBAAt(x, y)
				if c.G != 0 || c == pixels.RGBAAt(x-1, y) || c == pixels.RGBAAt(x, y-1) || e.palette[c.R].text == "" {
					continue
				}
				ink := e.palette[c.R]
				if ink.confidence == 0 {
					ink.confidence = 96
				}
				lines = append(lines, ocr.Line{Words: []ocr.Word{{Text: ink.text, Box: image.Rect(x, y, x+40, y+10), Confidence: ink.confidence}}})
			}
		}
	})
	return lines, err
}

func (e *easel) At(_ context.Context, at uitree.Point) (uitree.Spot, error) {
	spot := uitree.Spot{Point: at, ID: easelRoot}
	err := e.call("At", func() {
		if at.Y < 100 {
			spot.ID = easelCanvas
		}
		for _, n := range e.nodes {
			if n.Bounds.Contains(at) {
				spot.ID = n.ID
			}
		}
	})
	return spot, err
}

func (e *easel) Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error) {
	tree, err := e.Look(ctx)
	if err != nil {
		return uitree.Spot{}, err
	}
	return uitree.Spot{Point: tree.Node(id).Bounds.Center(), ID: id}, nil
}

func (e *easel) record(method, format string, args ...any) error {
	return e.call(method, func() { e.log = append(e.log, fmt.Sprintf(format, args...)) })
}

func (e *easel) Click(_ context.Context, at uitree.Spot, _ uitree.Tap) error {
	return e.record("Click", "click %g,%g", at.X, at.Y)
}

func (e *easel) Drag(_ context.Context, from, to uitree.Spot) error {
	return e.record("Drag", "drag %g,%g to %g,%g", from.X, from.Y, to.X, to.Y)
}

func (e *easel) TypeKeys(_ context.Context, _ uitree.ID, text string) error {
	return e.record("TypeKeys", "keys %s", text)
}

func (e *easel) Press(_ context.Context, _ uitree.ID, key uitree.Chord) error {
	return e.record("Press", "press %s", key.Key)
}

func (*easel) Watch(context.Context) <-chan struct{} { return nil }

func (*easel) Settle(context.Context) ([]string, string, error) { return nil, "", nil }

// when has the screen change at each call of a method.
func (e *easel) when(method string, change func()) {
	e.edit(func() {
		e.on = func(called string) error {
			if called == method {
				change()
			}
			return nil
		}
	})
}

// points has the model answer with a stroke.
func (e *easel) points(s stroke) {
	e.edit(func() { e.model = func() (any, error) { return pointing(s), nil } })
}

func pointing(s stroke) located {
	return located{Found: true, Outcome: "found", X: float64(s.x), Y: float64(s.y), Text: s.text, Bounds: bounds{float64(s.x - 20), float64(s.y - 5), 40, 10}}
}

func (e *easel) answers(outcome string) {
	e.edit(func() { e.model = func() (any, error) { return located{Outcome: outcome, Reason: "as scripted"}, nil } })
}
