package views

import (
	"cmp"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
)

// builder makes the elements of one scene.
type builder struct {
	screen uitree.Rect
	layers map[*View]int
	shown  int
}

// stack numbers the views from the lowest. Android lists children by their place on the
// screen, so that order stands in only where the drawing order is not given.
func (b *builder) stack(v *View, depth int) error {
	if b.layers[v] = len(b.layers) + 1; len(b.layers) > maxViews {
		return errTooMany
	} else if depth > maxDepth {
		return errTooDeep
	}
	children := v.Children
	if !slices.ContainsFunc(children, func(c *View) bool { return c.DrawingOrder <= 0 }) {
		children = slices.Clone(children)
		slices.SortStableFunc(children, func(a, b *View) int { return cmp.Compare(a.DrawingOrder, b.DrawingOrder) })
	}
	for _, child := range children {
		if err := b.stack(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// elements returns what a view comes to, in the part of the screen that it can show in.
// tapped says that its parent takes clicks on its behalf, as a ListView does for its rows.
func (b *builder) elements(v *View, clip uitree.Rect, tapped bool) []*element {
	e := &element{view: v, layer: b.layers[v]}
	e.Role, e.Bounds, e.AuthorID, e.State = v.role(), v.Bounds.Intersect(clip), v.ResourceID, v.state()
	if v.Scrollable || v.isList() || v.isScrollView() {
		clip = e.Bounds
	}
	for _, child := range v.Children {
		e.children = append(e.children, b.elements(child, clip, v.Clickable && v.is("ListView", "GridView"))...)
	}
	if e.Bounds.Empty() {
		return e.children
	}
	if b.shown++; b.shown > maxShown {
		return nil
	}
	if v.Clickable || v.LongClickable || tapped {
		e.Actions, e.takes = uitree.Click, true
	}
	switch e.Role {
	case "textInput", "passwordInput", "comboBox":
		return b.field(e)
	case "list", "scrollView", "webView":
		e.area()
	case "":
		if !e.plain() {
			return e.children
		}
	default:
		e.widget()
	}
	if v.Focusable && e.isControl() {
		e.Actions |= uitree.Focus
	}
	if v.isToolbar() && height(e.Bounds) < max(width(b.screen), height(b.screen))/4 {
		e.entitle()
	}
	return []*element{e}
}

// speak gives an element its view's words. The description is the name, as on the web, and
// a text that differs goes below it. So do the lines that Flutter joins into one description.
func (e *element) speak() {
	text, description := strings.TrimSpace(e.view.Text), strings.TrimSpace(e.view.Description)
	if e.view.Password {
		text = ""
	}
	var parts []*element
	if e.Role == "switch" && (strings.EqualFold(text, "on") || strings.EqualFold(text, "off")) {
		parts, text = append(parts, e.part("label", text)), ""
		parts[0].passing = true
	}
	e.Name = cmp.Or(description, text)
	e.says = e.Name
	switch lines := strings.FieldsFunc(description, func(r rune) bool { return r == '\n' }); {
	case text != "" && (!strings.EqualFold(text, e.Name) || len(e.children) > 0):
		parts = append(parts, e.part("label", text))
	case len(lines) > 1 && len(lines) <= maxButtonTexts:
		for _, line := range lines {
			if line = strings.TrimSpace(line); line != "" {
				parts = append(parts, e.part("label", line))
			}
		}
	}
	e.children = append(parts, e.children...)
}

// area finishes a list or another view that scrolls.
func (e *element) area() {
	e.speak()
	e.Scroll, e.takes = e.view.scroll(), e.takes || e.view.Scrollable
	if e.Role == "list" {
		e.Actions = 0 // A list is clickable for the sake of its rows.
		e.itemize()
	} else {
		e.arrange()
	}
}

// widget finishes a view whose class gave its role.
func (e *element) widget() {
	e.speak()
	e.Range = e.view.Range
	switch e.Role {
	case "terminal":
		// Its description is all that it shows, which would make a poor name.
		if e.Name != "" && len(e.children) == 0 {
			e.children = []*element{e.part("label", e.Name)}
		}
		for _, line := range e.children {
			line.passing = true
		}
		e.Name, e.says, e.Actions, e.takes = "", "", uitree.Click|uitree.SetValue, true
	case "slider":
		e.Actions, e.takes = uitree.Click, true
	case "radioGroup", "tabList":
		e.arrange()
	default:
		e.borrowName()
	}
}
