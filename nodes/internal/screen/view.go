package screen

import (
	"context"
	"fmt"
	"image"
	"maps"
	"math"
	"time"

	"agentkit/bridges/picture"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxTakes is how often a picture is taken of a screen whose password fields move.
	maxTakes = 3
	// maxViewLook bounds each look, so that a tree that cannot be read does not hold up the picture for long.
	maxViewLook = 10 * time.Second
)

// view is a picture of the screen in which password fields are blank. It is the only
// way from [Screen.Screenshot] to a store, a model or OCR.
type view struct {
	// tree is from a look just after the picture, and nil if that failed.
	tree  *uitree.Tree
	frame image.Rectangle
	notes []string

	// Once there are pixels, they are the picture, and taken may be out of date.
	taken   uitree.Picture
	pixels  *image.RGBA
	altered bool
}

// view takes a picture between two looks, and again if they disagree on where the passwords are.
func (a *Actor) view(ctx context.Context) (*view, error) {
	var trail []passwords
	before, unseen := a.lookBriefly(ctx)
	for take := 1; ; take++ {
		trail = append(trail, passwordsIn(a.seen))
		began := time.Now()
		taken, err := a.screen.Screenshot(ctx)
		if err != nil {
			return nil, err
		}
		v := &view{taken: taken, frame: image.Rect(0, 0, taken.Width, taken.Height)}
		if unseen == nil {
			v.tree, unseen = a.lookBriefly(ctx)
		}
		if unseen != nil {
			v.notes = append(v.notes, fmt.Sprintf("a password may show: the tree could not be read (%v), so fields are blanked only where they were last seen", unseen))
			return v, v.blank(trail[len(trail)-1].boxes())
		}
		now := passwordsIn(v.tree)
		if maps.Equal(passwordsIn(before), now) {
			return v, v.blank(now.boxes())
		}
		if deadline, ok := ctx.Deadline(); take == maxTakes || ok && time.Until(deadline) < 2*time.Since(began)+stepTime {
			v.notes = append(v.notes, "password fields kept moving, so all that they may have crossed is blanked")
			return v, v.blank(swept(append(trail, now)))
		}
		before = v.tree
	}
}

// lookBriefly leaves two thirds of the call's time for what follows.
func (a *Actor) lookBriefly(ctx context.Context) (*uitree.Tree, error) {
	most := maxViewLook
	if deadline, ok := ctx.Deadline(); ok {
		most = min(most, time.Until(deadline)/3)
	}
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	tree, err := a.look(ctx)
	if err != nil {
		return nil, err
	}
	return tree, nil
}

func (v *view) blank(boxes []uitree.Rect) error {
	count := 0
	for _, box := range boxes {
		area := picture.Pixels(box, v.frame)
		if area.Empty() {
			continue
		}
		img, err := v.image()
		if err != nil {
			return fmt.Errorf("blanking a password field: %w", err)
		}
		picture.Blank(img, area)
		count++
	}
	if v.altered = count > 0; v.altered {
		v.notes = append(v.notes, fmt.Sprintf("password fields blanked in grey: %d", count))
	}
	return nil
}

// image returns the pixels, which are those of the tree's bounds.
func (v *view) image() (_ *image.RGBA, err error) {
	if v.pixels == nil {
		v.pixels, err = picture.Decode(v.taken.Data)
	}
	return v.pixels, err
}

// store keeps the picture as an artifact: the screen's own bytes, unless it was altered.
func (v *view) store(ctx context.Context) (artifact *pb.Artifact, err error) {
	kept := v.taken
	if v.altered {
		kept, err = picture.Encode(v.pixels)
	}
	if err == nil {
		artifact, err = node.Store(ctx, kept.MIME, kept.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("keeping the screenshot: %w", err)
	}
	return artifact, nil
}

// passwords says where the password fields of a tree are.
type passwords map[uitree.ID]whereabouts

type whereabouts struct {
	// box is empty while the field is out of view.
	box uitree.Rect
	// scrolled sums the areas around the field. It shows that one which was out of view twice may have passed by.
	scrolled uitree.Point
}

func passwordsIn(tree *uitree.Tree) passwords {
	found := passwords{}
	for n := range tree.All() {
		if n.Role != "passwordInput" {
			continue
		}
		var at whereabouts
		if n.State&uitree.Offscreen == 0 {
			at.box = n.Bounds
		}
		for p := tree.Parent(n.ID); p != nil; p = tree.Parent(p.ID) {
			if p.Scroll != nil {
				at.scrolled.X, at.scrolled.Y = at.scrolled.X+p.Scroll.X, at.scrolled.Y+p.Scroll.Y
			}
		}
		found[n.ID] = at
	}
	return found
}

func (p passwords) boxes() (boxes []uitree.Rect) {
	for _, at := range p {
		boxes = append(boxes, at.box)
	}
	return boxes
}

// swept returns, for each field of some looks, all that it may have crossed: the whole
// picture along each axis on which it moved, since it may have gone further and turned.
func swept(trail []passwords) (boxes []uitree.Rect) {
	places := map[uitree.ID][]whereabouts{}
	for _, look := range trail {
		for id, at := range look {
			places[id] = append(places[id], at)
		}
	}
	far := math.Inf(1)
	for _, seen := range places {
		var box uitree.Rect
		var sideways, upright bool
		for _, at := range seen {
			sideways, upright = sideways || at.scrolled.X != seen[0].scrolled.X, upright || at.scrolled.Y != seen[0].scrolled.Y
			if box.Empty() {
				box = at.box
			} else if !at.box.Empty() {
				sideways, upright = sideways || at.box.X0 != box.X0 || at.box.X1 != box.X1, upright || at.box.Y0 != box.Y0 || at.box.Y1 != box.Y1
			}
		}
		if box.Empty() && (sideways || upright) {
			sideways, upright = true, true
		}
		if sideways {
			box.X0, box.X1 = -far, far
		}
		if upright {
			box.Y0, box.Y1 = -far, far
		}
		boxes = append(boxes, box)
	}
	return boxes
}
