package desktop

import (
	"strings"
	"sync"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// roleNames has AccessKit's role for each of AT-SPI's, ten to a line from 0. A dash is a mere container.
const roleNames = `
	- label alert image image grid canvas checkBox menuItemCheckBox dialog
	columnHeader comboBox dateInput image - slider dialog - canvas dialog
	- - dialog window - - image image group label
	- list listItem menu menuBar menuItem - tab tabList -
	passwordInput menu progressIndicator button radioButton menuItemRadio - rowHeader scrollBar scrollView
	- slider spinButton - status table cell columnHeader rowHeader menuItem
	terminal textInput button toolbar tooltip tree treeGrid - - window
	- header footer paragraph - - - textInput embeddedObject textInput
	figure caption document heading - - - form link -
	row treeItem document document document document document comment listBox group
	image alert alert meter titleBar blockquote audio video definition article
	region log marquee math slider timer label math math label
	label descriptionList term definition note contentDeletion contentInsertion mark suggestion button
	switch`

var roleTable = sync.OnceValue(func() []string { return strings.Fields(roleNames) })

// container is the role of what is only there for the layout.
const container uitree.Role = "genericContainer"

func roleOf(o *atspi.Object) uitree.Role {
	role := container
	if names := roleTable(); uint64(o.Role) < uint64(len(names)) && names[o.Role] != "-" {
		role = uitree.Role(names[o.Role])
	}
	var outer atspi.Role
	if o.Parent != nil {
		outer = o.Parent.Role
	}
	switch role {
	case "textInput":
		if o.States.Has(atspi.MultiLine) {
			return "multilineTextInput"
		}
	case "button":
		if o.States.Has(atspi.IsDefault) {
			return "defaultButton"
		} else if o.Role == atspi.RoleToggleButton && len(o.Actions) == 1 && o.Actions[0] == "toggle" {
			return "switch"
		}
	case "checkBox":
		if o.Name == "GtkSwitch" {
			return "switch"
		}
	case "dialog":
		// A chooser of files, fonts or colours is also a part of a dialog.
		if o.Role != atspi.RoleDialog && o.Parent != nil {
			return container
		}
	case "menu":
		// GTK 3 has one object for an item and the menu that it opens.
		if o.Role == atspi.RoleMenu && o.States.Has(atspi.Selectable) && (outer == atspi.RoleMenuBar || outer == atspi.RoleMenu) {
			return "menuItem"
		}
	case "list":
		if len(o.Children) > 0 && roleOf(o.Children[0]) == "listBoxOption" {
			return "listBox"
		}
	case "listItem":
		if o.States.Has(atspi.Selectable) || o.States.Has(atspi.Focusable) && o.Parent != nil && o.Parent.Interfaces.Has(atspi.HasSelection) && !holdsControl(o) {
			return "listBoxOption"
		}
	}
	return role
}

// holdsControl reports whether something in a row takes the keyboard. Unless it can be selected, such a row is no option.
func holdsControl(row *atspi.Object) bool {
	for inner := range row.All() {
		if inner != row && inner.Role != atspi.RoleLabel && inner.States.Has(atspi.Focusable) {
			return true
		}
	}
	return false
}

// windowRole is the role of a top-level object.
func windowRole(o *atspi.Object) uitree.Role {
	switch role := roleOf(o); role {
	case "alert":
		return "alertDialog"
	case "dialog", "menu", "tooltip":
		return role
	}
	if o.States.Has(atspi.Modal) {
		return "dialog"
	}
	return "window"
}

func isTextField(role uitree.Role) bool {
	return strings.HasSuffix(string(role), "Input") || role == "spinButton"
}

func isToggle(role uitree.Role) bool {
	switch role {
	case "checkBox", "radioButton", "switch", "menuItemCheckBox", "menuItemRadio":
		return true
	}
	return false
}

// isPressed reports whether a role is there to be clicked, and shows no more than its name.
func isPressed(role uitree.Role) bool {
	switch role {
	case "button", "defaultButton", "link", "menuItem", "columnHeader":
		return true
	}
	return isToggle(role)
}

// mayDrawTerminal reports whether a window of a terminal program may have a terminal that the tree lacks. Some tell only of the buttons around it.
func (e *element) mayDrawTerminal() bool {
	told := false
	e.all(func(inner *element) { told = told || inner.node.Role == "terminal" })
	return len(e.children) == 0 || !told && e.node.Role == "window"
}

// terminalClasses are the WM_CLASS names of terminals, in lower case, but for those with "term" or "console" in them.
const terminalClasses = ` alacritty kitty konsole st st-256color urxvt rxvt aterm foot footclient tilix tilda guake yakuake sakura ghostty kgx
	ptyxis blackbox contour rio hyper tabby warp putty pterm zutty stjerm `

// isTerminalClass reports whether a window's class is that of a terminal.
func isTerminalClass(class string) bool {
	class = strings.ToLower(class)
	last := class[strings.LastIndexByte(class, '.')+1:]
	for known := range strings.FieldsSeq(terminalClasses) {
		if last == known {
			return true
		}
	}
	return strings.Contains(class, "term") || strings.Contains(class, "console") || strings.Contains(class, "rxvt")
}
