package views

import (
	"strings"

	"agentkit/bridges/uitree"
)

// Most views report the nearest class of the framework, and not their own. The rest
// nearly always end their name as that class does, so endings are what is compared.

func (v *View) isField() bool {
	return v.Editable || v.is("EditText", "AutoCompleteTextView", "SearchAutoComplete") || v.Password && len(v.Children) == 0
}

// isList reports whether the view recycles its children.
func (v *View) isList() bool { return v.is("ListView", "GridView", "RecyclerView", "Gallery") }

func (v *View) isScrollView() bool { return v.is("ScrollView", "ViewPager", "ViewPager2") }

// isVirtual reports whether the class says nothing, as in Compose, Flutter and web pages.
func (v *View) isVirtual() bool { return v.kind() == "View" }

func (v *View) isTerminal() bool {
	return v.is("TerminalView", "EmulatorView", "TermView") || v.shortID() == "terminal_view"
}

func (v *View) isToolbar() bool {
	id := strings.ToLower(v.shortID())
	return v.is("Toolbar", "ActionBarView") || id == "action_bar" || strings.HasSuffix(id, "toolbar") || strings.HasSuffix(id, "topappbar")
}

func (v *View) isTitle() bool {
	switch v.shortID() {
	case "alertTitle", "action_bar_title", "toolbar_title":
		return true
	}
	return false
}

// toggleRole returns "" for a class that is no toggle.
func (v *View) toggleRole() uitree.Role {
	switch {
	case v.is("Switch", "SwitchCompat", "SwitchMaterial", "ToggleButton"):
		return "switch"
	case v.is("RadioButton"):
		return "radioButton"
	case v.is("CheckBox", "CheckedTextView"):
		return "checkBox"
	}
	return ""
}

// role returns what a view is by itself, or "" if that depends on what it holds.
func (v *View) role() uitree.Role {
	switch {
	case v.isTerminal():
		return "terminal"
	case v.is("Spinner") && !v.Editable:
		return "comboBox"
	case v.isField() && v.Password:
		return "passwordInput"
	case v.isField():
		return "textInput"
	case v.toggleRole() != "":
		return v.toggleRole()
	case v.is("SeekBar", "RatingBar", "Slider"):
		return "slider"
	case v.is("ProgressBar"):
		return "progressIndicator"
	case v.is("WebView"):
		return "webView"
	case v.is("RadioGroup"):
		return "radioGroup"
	case v.is("TabWidget"):
		return "tabList"
	case v.is("$Tab"):
		return "tab"
	case v.isList() || v.Scrollable && v.isVirtual() && len(v.Children) > 1:
		return "list"
	case v.isScrollView() || v.Scrollable && len(v.Children) > 0:
		return "scrollView"
	case v.is("VideoView"):
		return "video"
	case v.is("SurfaceView", "TextureView") && len(v.Children) == 0:
		return "canvas"
	}
	return ""
}

// state returns the flags that mean the same for every role.
func (v *View) state() (s uitree.State) {
	if v.Disabled {
		s |= uitree.Disabled
	}
	if v.Checkable && v.Checked {
		s |= uitree.Checked
	} else if v.Checkable {
		s |= uitree.Unchecked
	}
	if v.Selected {
		s |= uitree.Selected
	}
	return s
}

// scroll works out the axis from the class, or else from how the children lie.
func (v *View) scroll() *uitree.Scroll {
	if !v.Scrollable {
		return nil
	}
	across, down := v.is("HorizontalScrollView", "HorizontalGridView", "ViewPager", "Gallery"), v.is("ListView", "ScrollView")
	if !across && !down {
		for i := 1; i < len(v.Children); i++ {
			first, other := v.Children[0].Bounds, v.Children[i].Bounds
			across = across || other.X0 >= first.X1 || other.X1 <= first.X0
			down = down || other.Y0 >= first.Y1 || other.Y1 <= first.Y0
		}
		// A grid nearly always scrolls down, and a single page may go either way.
		across, down = !down, down || !across
	} else if across {
		down = false
	}
	s := &uitree.Scroll{Unmeasured: true}
	if across {
		s.MaxX = 1
	}
	if down {
		s.MaxY = 1
	}
	return s
}
