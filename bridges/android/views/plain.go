package views

import "agentkit/bridges/uitree"

// maxButtonTexts is the most texts of a clickable container that is still a button, and not a panel.
const maxButtonTexts = 12

// plain finishes a view that is known by what it holds. It reports whether that needs an element.
func (e *element) plain() bool {
	v := e.view
	e.speak()
	e.arrange()
	// A tab is not clickable while it is selected.
	if v.Selected && v.Focusable && len(e.children) > 0 || v.Checkable || v.is("Button") && e.Name != "" {
		e.Actions |= uitree.Click
	}
	if e.isControl() {
		e.control()
		return true
	}
	// Android marks all that is inside a selected view, and a disabled one says nothing unless it is a control.
	e.State = 0
	switch {
	case len(e.children) > 0 && e.Name != "":
		e.Role = "group"
	case len(e.children) > 0:
		e.Role = "genericContainer"
		return len(e.children) > 1 || v.ResourceID != ""
	case v.is("ImageView", "Image"):
		e.Role = "image"
		return e.Name != "" || v.ResourceID != ""
	case e.Name != "" && (v.Heading || v.isTitle()):
		e.Role = "heading"
	case e.Name != "" || v.is("TextView") && v.ResourceID != "":
		e.Role = "label"
	default:
		e.Role = "genericContainer"
		return v.ResourceID != ""
	}
	return true
}

// control gives a role to a view that is only known to be clickable.
func (e *element) control() {
	texts := 0
	var toggles []*element
	for inner := range e.all() {
		if inner.isText() {
			texts++
		} else if inner.isToggle() && !inner.isControl() {
			toggles = append(toggles, inner)
		}
	}
	if texts <= maxButtonTexts {
		e.borrowName()
	}
	switch panel := texts > maxButtonTexts || e.find((*element).isWorked) != nil; {
	case panel && !e.view.Checkable:
		e.Role = "genericContainer"
	case len(toggles) == 1:
		e.absorb(toggles[0])
	case e.view.Checkable && e.view.isVirtual():
		e.Role = "switch" // Compose names the class of its other toggles.
	case e.view.Checkable:
		e.Role = "checkBox"
	default:
		e.Role = "button"
	}
}

// absorb makes one toggle of a row and the toggle that shows its state, as in the phone's settings.
func (e *element) absorb(toggle *element) {
	const checks = uitree.Checked | uitree.Unchecked
	if e.Role = toggle.Role; e.State&checks == 0 {
		e.State |= toggle.State & checks
	}
	toggle.Role, toggle.State, toggle.Name = "genericContainer", 0, toggle.says
	if toggle.Name != "" && len(toggle.children) == 0 {
		toggle.Role = "label"
	}
}
