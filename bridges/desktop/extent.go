package desktop

import (
	"slices"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// scrolledBy returns the area that a scroll bar moves, or nil if it is a control of its own.
func scrolledBy(bar *atspi.Object) *atspi.Object {
	area := bar.Parent
	if area != nil && area.Role != atspi.RoleScrollPane {
		// Qt has each bar in a container.
		if len(area.Children) != 1 {
			return nil
		}
		area = area.Parent
	}
	return area
}

// measureScroll sets how far an element is scrolled, from its bars.
func (b *builder) measureScroll(e *element) {
	var scroll uitree.Scroll
	area := e.object
	for _, bar := range area.Children {
		if bar.Role != atspi.RoleScrollBar && len(bar.Children) == 1 {
			bar = bar.Children[0]
		}
		if bar.Role != atspi.RoleScrollBar || scrolledBy(bar) != area {
			continue
		}
		across := bar.States.Has(atspi.Horizontal) || !bar.States.Has(atspi.Vertical) && bar.Extents.Dx() > bar.Extents.Dy()
		page := 0
		if !bar.Interfaces.Has(atspi.HasValue) && len(bar.Children) == 1 {
			// GTK 4 has the value in a part of the bar, and counts the page that is in view.
			if bar, page = bar.Children[0], area.Extents.Dy(); across {
				page = area.Extents.Dx()
			}
		}
		now, most := (bar.Now-bar.Min)*b.window.scale, (bar.Max-bar.Min-float64(page))*b.window.scale
		switch {
		case !(most > 0):
		case across:
			e.bars.across, scroll.X, scroll.MaxX = bar, now, most
		default:
			e.bars.down, scroll.Y, scroll.MaxY = bar, now, most
		}
	}
	// Qt's lists and tables do not show their bars.
	if scroll == (uitree.Scroll{}) && area.Interfaces.Has(atspi.HasTable) && area.Parent != nil && area.Parent.Role != atspi.RoleScrollPane &&
		(area.Skipped > 0 || slices.ContainsFunc(area.Children, func(cell *atspi.Object) bool { return !cell.States.Has(atspi.Showing) })) {
		scroll = uitree.Scroll{MaxY: 1, Unmeasured: true}
	}
	if scroll != (uitree.Scroll{}) {
		e.node.Scroll = &scroll
	}
}
