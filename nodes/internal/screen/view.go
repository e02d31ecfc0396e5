package screen

import (
	"context"
	"fmt"
	"image"
	"maps"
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
	// before and tree are from looks just before and after the picture. tree is nil if either failed.
	before, tree *uitree.Tree
	frame        image.Rectangle
	notes        []string

	// Once there are pixels, they are the picture, and taken may be out of date.
	taken   uitree.Picture
	pixels  *image.RGBA
	altered bool
}

// view takes a picture between two looks, and again if they disagree on where the passwords are.
// It takes no look if unseen says why one has just failed.
func (a *Actor) view(ctx context.Context, unseen error) (*view, error) {
	var before *uitree.Tree
	if unseen == nil {
		before, unseen = a.lookBriefly(ctx)
	}
	trail := []passwords{a.passwords.last}
	for take := 1; ; take++ {
		began := time.Now()
		taken, err := a.screen.Screenshot(ctx)
		if err != nil {
			return nil, err
		}
		v := &view{before: before, taken: taken, frame: image.Rect(0, 0, taken.Width, taken.Height)}
		if unseen == nil {
			v.tree, unseen = a.lookBriefly(ctx)
		}
		was, now := trail[len(trail)-1], a.passwords.last
		trail = append(trail, now)
		deadline, limited := ctx.Deadline()
		switch {
		case unseen != nil:
			v.note("a password may show: fields are blanked only where they were last seen, since the tree could not be read: %v", unseen)
		case maps.Equal(was, now):
			trail = trail[len(trail)-1:]
		case take == maxTakes || limited && time.Until(deadline) < 2*time.Since(began)+stepTime:
			v.note("password fields kept moving, so all that they may have crossed is blanked")
		default:
			before = v.tree
			continue
		}
		if parts := unreadParts(v.tree); parts != nil {
			v.note("a password may show: fields are blanked only where they were last seen in what could not be read: %s", listed(v.tree, parts))
		}
		return v, v.blank(swept(trail))
	}
}

func (v *view) note(format string, args ...any) {
	v.notes = append(v.notes, fmt.Sprintf(format, args...))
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
		v.note("password fields blanked in grey: %d", count)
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
