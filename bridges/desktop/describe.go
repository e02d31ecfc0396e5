package desktop

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// describe returns the node of an object, with no ID, children or bounds.
func describe(o *atspi.Object, w *window) uitree.Node {
	n := uitree.Node{
		Role: roleOf(o), Name: strings.TrimSpace(cmp.Or(o.Name, o.Label)), Description: strings.TrimSpace(o.Description),
		AuthorID: o.ID, URL: o.URL, Level: o.Level, Placeholder: o.Placeholder,
	}
	if o.Parent == nil {
		n.Role = windowRole(o)
	}
	if w.gtk4() {
		n.Name = gtk4Name(o, n.Name)
	}
	// An object that stands for something in its text has this character there.
	text := strings.ReplaceAll(o.Text, "\uFFFC", "")
	switch {
	case n.Role == "passwordInput":
		if o.Length > 0 {
			n.State |= uitree.Filled
		}
	case isTextField(n.Role):
		n.Value = text
	case n.Role == "terminal":
		n.Value = strings.TrimRight(text, " \n")
	case n.Name == "" && len(o.Children) == 0:
		n.Name = strings.TrimSpace(text)
	}
	if o.Interfaces.Has(atspi.HasValue) && !isPressed(n.Role) && n.Role != container && n.Role != "comboBox" {
		n.Range = &uitree.Range{Min: o.Min, Max: o.Max, Now: o.Now}
	}
	if n.Name == "" && isPressed(n.Role) {
		n.Name = cmp.Or(textIn(o), n.Description)
	}
	if n.Name == "" && n.Role == "listBoxOption" && len(textsIn(o)) == 1 {
		n.Name = textIn(o)
	}
	n.State |= stateOf(o, n.Role)
	n.Actions = actionsOf(o, n)
	if n.Description == n.Name {
		n.Description = ""
	}
	return n
}

// gtk4Name mends a name from GTK 4, which gives a label twice, as "7 7", and a widget's type if there is no label.
func gtk4Name(o *atspi.Object, name string) string {
	// The first of the two may have the mark of a shortcut.
	twice := strings.Replace(name, "_", "", 1-len(name)%2)
	switch half := len(twice) / 2; {
	case o.Role == atspi.RoleLabel:
		return strings.TrimSpace(o.Text)
	case o.Role == atspi.RolePageTab && textIn(o) != "":
		return textIn(o) // they are all called "Tab"
	case isTypeName(name, o.Role == atspi.RoleFiller) && o.Parent != nil:
		if label := strings.TrimSpace(o.Label); !isTypeName(label, false) {
			return label
		}
		return ""
	case len(twice)%2 == 1 && twice[half] == ' ' && twice[:half] == twice[half+1:]:
		return twice[:half]
	}
	return name
}

// isTypeName reports whether a name is such as GtkButton, or with anyPrefix such as HistoryView.
func isTypeName(name string, anyPrefix bool) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) || len(name) < 4 {
		return false
	}
	if anyPrefix {
		return strings.ContainsFunc(name[1:], unicode.IsUpper)
	}
	return (name[:3] == "Gtk" || name[:3] == "Adw") && unicode.IsUpper(rune(name[3]))
}

// textIn joins the labels in an object.
func textIn(o *atspi.Object) string { return strings.Join(textsIn(o), " ") }

// textsIn returns the first few labels in an object.
func textsIn(o *atspi.Object) (texts []string) {
	for inner := range o.All() {
		if inner.Role == atspi.RoleLabel && cmp.Or(inner.Text, inner.Name) != "" && len(texts) < 8 {
			texts = append(texts, strings.TrimSpace(cmp.Or(inner.Text, inner.Name)))
		}
	}
	return texts
}

func stateOf(o *atspi.Object, role uitree.Role) (state uitree.State) {
	s := o.States
	set := func(flag uitree.State, on bool) {
		if on {
			state |= flag
		}
	}
	control := isPressed(role) || isTextField(role) || s.Has(atspi.Focusable|atspi.Selectable) || role == "comboBox" || role == "slider"
	// GTK 4 never sets Enabled.
	set(uitree.Disabled, control && !s.Has(atspi.Sensitive|atspi.Enabled))
	// Qt never says that a spin button is editable.
	set(uitree.ReadOnly, isTextField(role) && (s.Has(atspi.ReadOnly) || !s.Has(atspi.Editable) && role != "spinButton") && state&uitree.Disabled == 0)
	set(uitree.Required, s.Has(atspi.Required))
	set(uitree.Invalid, s.Has(atspi.InvalidEntry))
	set(uitree.Busy, s.Has(atspi.Busy))
	set(uitree.Modal, s.Has(atspi.Modal))
	set(uitree.Multiselectable, s.Has(atspi.Multiselectable))
	set(uitree.Selected, s.Has(atspi.Selected))
	set(uitree.Expanded, s.Has(atspi.Expanded) || role == "menuItem" && o.Role == atspi.RoleMenu && len(o.Children) > 0)
	set(uitree.Collapsed, s.Has(atspi.Expandable) && !s.Has(atspi.Expanded))
	set(uitree.Unread, o.Unread)
	set(uitree.Partial, o.Skipped > 0)
	// In Qt every cell has the action "toggle", and no other.
	toggles := isToggle(role) || o.Role == atspi.RoleToggleButton && !s.Has(atspi.Expandable|atspi.HasPopup) ||
		o.Role == atspi.RoleTableCell && (s.Has(atspi.Checkable) || slices.Contains(o.Actions, "toggle") && len(o.Actions) > 1)
	switch on := s.Has(atspi.Checked) || s.Has(atspi.Pressed) && o.Role == atspi.RoleToggleButton; {
	case toggles && s.Has(atspi.Indeterminate):
		state |= uitree.Mixed
	case on:
		state |= uitree.Checked
	case toggles:
		state |= uitree.Unchecked
	}
	return state
}

func actionsOf(o *atspi.Object, n uitree.Node) (actions uitree.Actions) {
	if n.State&uitree.Disabled != 0 || o.Parent == nil {
		return 0
	}
	clicks := slices.ContainsFunc(o.Actions, func(name string) bool {
		return name == "click" || name == "press" || name == "toggle" || name == "jump"
	})
	if clicks || isPressed(n.Role) && n.Role != "columnHeader" || n.Role == "tab" || n.Role == "cell" && o.States.Has(atspi.Selectable) {
		actions |= uitree.Click
	}
	if o.States.Has(atspi.Focusable) && n.Role != container && n.Role != "label" && n.Role != "scrollView" {
		actions |= uitree.Focus
	}
	if (isTextField(n.Role) || n.Role == "slider") && n.State&uitree.ReadOnly == 0 {
		actions |= uitree.SetValue
	}
	return actions
}
