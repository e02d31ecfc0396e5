package screen

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"image"
	"slices"
	"strings"

	"agentkit/bridges/ocr"
	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
)

const (
	// keptReadings is enough for the pictures before and after a gesture, in two sets of languages.
	keptReadings = 4
	// caretWidth is the most pixels across that a change may have and be a blinking caret.
	caretWidth = 3
)

// frame is a picture with its passwords blanked, and the tree that goes with it.
type frame struct {
	pixels *image.RGBA
	// tree is nil, or an outline, if it could not be read.
	tree  *uitree.Tree
	shown []*uitree.Node
}

func (e *eye) takeFrame(ctx context.Context) (*frame, error) {
	v, err := e.actor.view(ctx, e.unread)
	if err != nil {
		return nil, err
	}
	pixels, err := v.image()
	if err != nil {
		return nil, err
	}
	return &frame{pixels: pixels, tree: cmp.Or(v.tree, e.outline)}, nil
}

// showing returns the surfaces in view, and the elements there that show text of their own.
func (f *frame) showing() []*uitree.Node {
	if f.shown == nil {
		f.shown = []*uitree.Node{}
		for n := range f.tree.All() {
			if n.State&uitree.Offscreen == 0 && !n.Bounds.Empty() && (isSurface(n) || isField(n) || isList(n) || len(n.Children) == 0 && n.Name != "") {
				f.shown = append(f.shown, n)
			}
		}
	}
	return f.shown
}

// areaOf returns the box of a surface, and for any other element the whole picture.
func (f *frame) areaOf(n *uitree.Node) image.Rectangle {
	if isSurface(n) && !n.Bounds.Empty() {
		return picture.Pixels(n.Bounds, f.pixels.Rect)
	}
	return f.pixels.Rect
}

// around returns a point on an element as a sighting, about as large as a fingertip.
func (f *frame) around(at uitree.Point, n *uitree.Node) *sighting {
	middle := image.Pt(int(at.X), int(at.Y))
	s := sighted(byTree, f, "", image.Rectangle{Min: middle, Max: middle}.Inset(-clickSlop))
	s.host, s.area = n.ID, f.areaOf(n)
	return s
}

// differs reports whether more than a caret differs between two frames, within a box.
func (f *frame) differs(other *frame, box image.Rectangle) bool {
	if f.pixels.Rect != other.pixels.Rect {
		return true
	}
	box = box.Intersect(f.pixels.Rect)
	left, right := box.Dx(), 0
	for y := box.Min.Y; y < box.Max.Y; y++ {
		a, b := f.pixels.Pix[f.pixels.PixOffset(box.Min.X, y):][:4*box.Dx()], other.pixels.Pix[other.pixels.PixOffset(box.Min.X, y):][:4*box.Dx()]
		if bytes.Equal(a, b) {
			continue
		}
		for i := range a {
			if a[i] != b[i] {
				left, right = min(left, i/4), max(right, i/4+1)
			}
		}
		if right-left > caretWidth {
			return true
		}
	}
	return false
}

// reader runs OCR, and keeps the last few readings, so that a still screen is read once.
type reader struct {
	// read is [ocr.Read], but for tests.
	read func(context.Context, image.Image, ocr.Options) ([]ocr.Line, error)
	// languages are all that are installed, once that is known.
	languages []string
	seed      maphash.Seed
	readings  []reading
}

type reading struct {
	key   string
	lines []ocr.Line
}

// lines reads a frame in the languages that a text needs, or for "" in all that are installed.
func (r *reader) lines(ctx context.Context, f *frame, text string) ([]ocr.Line, error) {
	if text == "" && r.languages == nil {
		r.languages, _, _ = ocr.Languages(ctx) // the reading reports what is wrong
	}
	languages := ocr.LanguagesFor(text)
	if text == "" && r.languages != nil {
		languages = r.languages
	}
	key := fmt.Sprint(strings.Join(languages, "+"), f.pixels.Rect, maphash.Bytes(r.seed, f.pixels.Pix))
	if i := slices.IndexFunc(r.readings, func(old reading) bool { return old.key == key }); i >= 0 {
		return r.readings[i].lines, nil
	}
	lines, err := r.read(ctx, f.pixels, ocr.Options{Languages: languages})
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("the reading %s", outOfTime)
	} else if err != nil {
		return nil, err
	}
	r.readings = append(r.readings[max(0, len(r.readings)+1-keptReadings):], reading{key, lines})
	return lines, nil
}

const outOfTime = "took longer than the call's own timeout allows, so raise that"
