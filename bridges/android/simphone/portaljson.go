package simphone

import (
	"fmt"
	"image"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

// object is a JSON object that keeps its order: a key, its value, and so on.
type object []any

// encode writes JSON as Android's org.json does, which escapes slashes.
func encode(value any) string {
	var b strings.Builder
	writeJSON(&b, value)
	return b.String()
}

func writeJSON(b *strings.Builder, value any) {
	switch v := value.(type) {
	case object:
		b.WriteByte('{')
		for i, part := range v {
			b.WriteString(pick(i == 0, "", pick(i%2 == 0, ",", ":")))
			writeJSON(b, part)
		}
		b.WriteByte('}')
	case []object:
		b.WriteByte('[')
		for i, element := range v {
			b.WriteString(pick(i == 0, "", ","))
			writeJSON(b, element)
		}
		b.WriteByte(']')
	case string:
		b.WriteByte('"')
		for _, r := range v {
			switch {
			case r == '"', r == '\\', r == '/':
				b.WriteString(`\` + string(r))
			case r == '\n':
				b.WriteString(`\n`)
			case r < ' ':
				fmt.Fprintf(b, `\u%04x`, r)
			default:
				b.WriteRune(r)
			}
		}
		b.WriteByte('"')
	default:
		fmt.Fprint(b, v)
	}
}

func rectJSON(r image.Rectangle) object {
	return object{"left", r.Min.X, "top", r.Min.Y, "right", r.Max.X, "bottom", r.Max.Y}
}

// nodeJSON describes a node as the Portal does. Its filter leaves out what is not in sight.
func nodeJSON(n *widget.Node, window, order int, filter bool) object {
	children := []object{}
	for i, child := range n.Children {
		if child.Visible || !filter {
			children = append(children, nodeJSON(child, window, i+1, filter))
		}
	}
	var actions []object
	for _, action := range []struct {
		id      int
		name    string
		offered bool
	}{
		{1, "FOCUS", n.Focusable && !n.Focused}, {2, "CLEAR_FOCUS", n.Focused}, {4, "SELECT", true}, {8, "CLEAR_SELECTION", true},
		{16, "CLICK", n.Clickable && n.Enabled}, {32, "LONG_CLICK", n.LongClickable && n.Enabled}, {64, "UNKNOWN_64", true},
		{4096, "SCROLL_FORWARD", n.Forward}, {8192, "SCROLL_BACKWARD", n.Backward}, {2097152, "SET_TEXT", n.Editable && n.Enabled},
	} {
		if action.offered {
			actions = append(actions, object{"id", action.id, "label", "", "name", action.name})
		}
	}
	o := object{
		"resourceId", n.ID, "className", n.Class, "packageName", n.Package, "text", n.Text, "contentDescription", n.Description,
		"hint", n.Hint, "stateDescription", "", "tooltipText", "", "paneTitle", "", "error", "",
		"boundsInScreen", rectJSON(n.Bounds), "boundsInParent", rectJSON(n.Bounds.Sub(n.Bounds.Min)),
		"isClickable", n.Clickable, "isLongClickable", n.LongClickable, "isContextClickable", false,
		"isFocusable", n.Focusable, "isFocused", n.Focused, "isAccessibilityFocused", false, "isSelected", false,
		"isCheckable", n.Checkable, "isChecked", n.Checked, "isEnabled", n.Enabled, "isVisibleToUser", n.Visible,
		"isEditable", n.Editable, "isPassword", n.Password, "isShowingHintText", n.ShowingHint, "isScrollable", n.Scrollable,
		"isDismissable", false, "isMultiLine", n.MultiLine, "isImportantForAccessibility", n.Text != "" || n.Focusable, "isHeading", false,
	}
	if n.Text != "" {
		o = append(o, "textSelectionStart", n.SelectionStart, "textSelectionEnd", n.SelectionEnd)
	}
	o = append(o, "inputType", pick(n.Editable, 1, 0)|pick(n.Password, 0x80, 0)|pick(n.MultiLine, 0x20000, 0), "liveRegion", 0,
		"windowId", window, "drawingOrder", order, "maxTextLength", n.MaxLength, "childCount", len(n.Children), "actionCount", len(actions))
	if n.Rows > 0 {
		o = append(o, "collectionInfo", object{"rowCount", n.Rows, "columnCount", 1, "isHierarchical", false, "selectionMode", 0})
	}
	return append(o, "actionList", actions, "children", children)
}

func focusedNode(n *widget.Node) *widget.Node {
	found := pick(n.Focused, n, nil)
	for i := 0; found == nil && i < len(n.Children); i++ {
		found = focusedNode(n.Children[i])
	}
	return found
}

func (p *Phone) phoneState(root *widget.Node) object {
	label, editable, element := "System UI", false, object{"resourceId", ""}
	if app := p.app(root.Package); app != nil {
		label = app.Label
	}
	if n := focusedNode(root); n != nil {
		editable, element = n.Editable, object{"text", n.Text, "className", n.Class, "resourceId", n.ID}
	}
	return object{"currentApp", label, "packageName", root.Package, "activityName", p.top().class(),
		"keyboardVisible", !p.keyboard().Empty(), "isEditable", editable, "focusedElement", element}
}

func (p *Phone) deviceContext() object {
	size := p.screen().Max
	return object{
		"screen_bounds", object{"width", size.X, "height", size.Y},
		"filtering_params", object{"min_element_size", 5, "overlay_offset", 0},
		"display_metrics", object{"density", 2.625, "densityDpi", 420, "scaledDensity", 2.625, "widthPixels", size.X, "heightPixels", size.Y - 2*barHeight},
	}
}

func (p *Phone) launchable() (apps []object) {
	for _, app := range p.resolve(intent{action: actionMain, categories: []string{categoryLauncher}}) {
		apps = append(apps, object{"packageName", app.Package, "label", app.Label, "versionName", version(app.Package), "versionCode", 1, "isSystemApp", app.system})
	}
	return apps
}
