package views

import (
	"cmp"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
)

// field finishes a text field or a drop-down. The buttons in it, such as one that shows a
// password, come after it, since what is below a field counts as its value.
func (b *builder) field(e *element) []*element {
	v := e.view
	var texts []string
	var beside []*element
	var sort func(*element)
	sort = func(outer *element) {
		for _, inner := range outer.children {
			switch {
			case inner.isText() || inner.isToggle() && v.is("Spinner") && !v.isVirtual() && !inner.takes:
				texts = append(texts, inner.Name)
			case inner.isWorked() || inner.Name != "":
				beside = append(beside, inner)
			default:
				sort(inner)
			}
		}
	}
	sort(e)
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	e.children, e.takes, e.Actions = nil, true, uitree.Click
	if v.Focusable {
		e.Actions |= uitree.Focus
	}
	description := strings.TrimSpace(v.Description)
	if e.Role == "comboBox" {
		e.Name, e.Value = cmp.Or(description, v.Hint), cmp.Or(v.Text, strings.Join(texts, " "))
		e.says = e.Name
		return append([]*element{e}, beside...)
	}
	e.hold()
	if v.MultiLine || v.Detail < Full && b.looksMultiLine(e) {
		if !v.Password {
			e.Role = "multilineTextInput"
		}
	}
	// Compose puts the label in the field, and after it any placeholder and help.
	if e.Name = cmp.Or(strings.TrimSpace(v.Hint), description); e.Name == "" && len(texts) > 0 {
		e.Name, texts = texts[0], texts[1:]
	}
	if e.says = e.Name; description != e.Name {
		e.Description = description
	}
	if v.Error != "" {
		e.State, e.Description = e.State|uitree.Invalid, v.Error
	}
	for i, text := range texts {
		help := e.part("label", text)
		help.passing = true
		beside = slices.Insert(beside, i, help)
	}
	return append([]*element{e}, beside...)
}

// hold sets what a text field holds, and whether that can be changed.
func (e *element) hold() {
	v := e.view
	text, sure := v.Content()
	if !v.Password {
		e.Value = text
	} else if text != "" && sure {
		e.State |= uitree.Filled
	}
	// A disabled field of Compose or Flutter is not focusable either.
	if v.Focusable || v.Focused || v.Disabled {
		e.Actions |= uitree.SetValue
	} else {
		e.State |= uitree.ReadOnly
	}
}

// looksMultiLine is for a dump, which does not say. In doubt a field has one line, since
// a line break typed there would be Enter.
func (b *builder) looksMultiLine(e *element) bool {
	return strings.Contains(e.Value, "\n") || height(e.view.Bounds) >= max(width(b.screen), height(b.screen))/8
}

// nickname lets a field with no name be found by what it shows. Where that may be a hint,
// the field goes by the first text that it was seen with, so typing does not rename it.
func (e *element) nickname(was *element) {
	text, sure := e.view.Content()
	switch {
	case e.Name != "":
	case e.Role == "comboBox":
		e.Placeholder = e.Value
	case !e.isField() || e.Role == "terminal":
	case e.view.Password && !sure && asksForPassword(text):
		e.Placeholder = text
	case was != nil && (!sure || e.Role == "passwordInput"):
		e.Placeholder = was.Placeholder
	case !sure:
		e.Placeholder = e.Value
	}
}

// submits returns the name of the button that Enter in a field most likely stands for, which
// Android does not tell: a dialog's last one, or else the next one with a text.
func submits(root, field *element) string {
	var next, icon, last string
	passed, inDialog := false, false
	for e := range root.all() {
		passed = passed || e == field
		inDialog = inDialog || e.Role == "dialog" && field.within(e)
		if !passed || e.Role != "button" || e.Name == "" {
			continue
		}
		if e.AuthorID == "android:id/button1" {
			return e.Name
		}
		if last = e.Name; e.view.Text != "" || e.view.is("widget.Button") || e.find(func(in *element) bool { return in.view.Text != "" }) != nil {
			next = cmp.Or(next, e.Name)
		}
		icon = cmp.Or(icon, e.Name)
	}
	if inDialog {
		return last
	}
	return cmp.Or(next, icon)
}
