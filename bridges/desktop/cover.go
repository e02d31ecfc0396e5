package desktop

import (
	"image"
	"strconv"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// maxEffort bounds the steps of the search for overlays in one window.
const maxEffort = 5_000_000

// layer is one child of an object, and the elements that were made of it.
type layer struct {
	object   *atspi.Object
	elements []*element
	// bounds and visible span those of the elements, but for any in an open menu.
	bounds, visible uitree.Rect
}

func layerOf(o *atspi.Object, elements []*element, surface *x11.Window) layer {
	l := layer{object: o, elements: elements}
	for _, e := range elements {
		if e.surface == surface {
			l.bounds, l.visible = union(l.bounds, e.node.Bounds), union(l.visible, e.visible)
		}
	}
	return l
}

func (e *element) coverWith(what string) {
	if e.cover == "" {
		e.node.State, e.cover = e.node.State|uitree.Covered, what
	}
}

// coverByOverlays marks what lies under a later sibling. A layout gives each child a place of its
// own, so siblings overlap only where one is laid over another. A bare container may let the
// pointer through, so it hides only as much as its content spans.
func (b *builder) coverByOverlays(layers []layer, surface *x11.Window) {
	for i, upper := range layers {
		for _, lower := range layers[:i] {
			if b.effort++; b.effort > maxEffort {
				return
			} else if upper.visible.Intersect(lower.visible).Empty() || upper.object.Role == atspi.RolePageTab {
				continue
			}
			front := upper.elements[0].node
			for _, e := range lower.elements {
				e.all(func(e *element) {
					if b.effort++; len(e.children) == 0 && e.surface == surface && !e.visible.Empty() && upper.visible.Contains(e.visible.Center()) {
						e.coverWith(called(front.Role.Plain(), front.Name))
					}
				})
			}
		}
	}
}

// coverByWindows marks what is under another window, and all in a window that a modal dialog blocks.
func (d *scene) coverByWindows(tops []*element) {
	for i, top := range tops {
		blocker := ""
		for j, other := range tops {
			modal := other.node.State&uitree.Modal != 0 && other != top && other.window.view == top.window.view
			// Of two modal dialogs the one in front counts, and a dialog's menus are not blocked by it.
			if modal && (j < i || top.node.State&uitree.Modal == 0 && (top.surface == nil || !top.surface.Popup)) {
				blocker = called("the modal dialog", other.node.Name)
				break
			}
		}
		top.window.blocker = blocker
		top.all(func(e *element) {
			if e.visible.Empty() {
				return
			} else if blocker != "" {
				e.coverWith(blocker)
			}
			for k := 0; e.surface != nil && &d.stack[k] != e.surface; k++ {
				if x := &d.stack[k]; rectOf(opaquePart(x)).Contains(e.visible.Center()) {
					e.coverWith(called("the window", x.Title))
				}
			}
		})
	}
}

// opaquePart returns where a window keeps the pointer from those behind it. A tooltip goes when the pointer moves.
func opaquePart(x *x11.Window) image.Rectangle {
	switch {
	case x.Hidden || x.Tooltip:
		return image.Rectangle{}
	case x.Content != x.Bounds:
		return x.Content
	}
	return x.Frame
}

func called(what, name string) string {
	if name == "" {
		return what
	}
	return what + " " + strconv.Quote(string([]rune(name[:min(len(name), 80)])))
}
