package views

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"agentkit/bridges/uitree"
)

// dumpedView reads the attributes of one node of a dump.
func dumpedView(e xml.StartElement) (v *View, shown bool, err error) {
	v, shown = &View{}, true
	enabled, bounded := true, false
	for _, a := range e.Attr {
		var flag *bool
		switch a.Name.Local {
		case "class":
			v.Class = a.Value
		case "package":
			v.Package = a.Value
		case "resource-id":
			v.ResourceID = a.Value
		case "text":
			v.Text = a.Value
		case "content-desc":
			v.Description = a.Value
		case "hint":
			v.Hint, v.Detail = a.Value, Hinted
		case "drawing-order":
			v.DrawingOrder, _ = strconv.Atoi(a.Value) // 0 is not known.
		case "bounds":
			if v.Bounds, bounded = parseBounds(a.Value); !bounded {
				return nil, false, fmt.Errorf("bounds=%.60q is not [left,top][right,bottom]", a.Value)
			}
		case "enabled":
			flag = &enabled
		case "visible-to-user", "displayed":
			flag = &shown
		default:
			flag = v.flag(a.Name.Local)
		}
		if flag != nil {
			if *flag, err = strconv.ParseBool(strings.TrimSpace(a.Value)); err != nil {
				return nil, false, fmt.Errorf("%s=%.20q is neither true nor false", a.Name.Local, a.Value)
			}
		}
	}
	if !bounded {
		return nil, false, fmt.Errorf("<%.40s> has no bounds", e.Name.Local)
	}
	v.Disabled, v.Editable = !enabled, v.isField()
	return v, shown, nil
}

// flag returns nil for an attribute that is of no use here.
func (v *View) flag(attribute string) *bool {
	switch attribute {
	case "clickable":
		return &v.Clickable
	case "long-clickable":
		return &v.LongClickable
	case "checkable":
		return &v.Checkable
	case "checked":
		return &v.Checked
	case "focusable":
		return &v.Focusable
	case "focused":
		return &v.Focused
	case "scrollable":
		return &v.Scrollable
	case "selected":
		return &v.Selected
	case "password":
		return &v.Password
	}
	return nil
}

// parseBounds reads a dump's "[0,0][9,9]" and the Portal's "0, 0, 9, 9".
func parseBounds(text string) (uitree.Rect, bool) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[], \t\r\n", r) })
	var edges [4]float64
	if len(parts) != len(edges) {
		return uitree.Rect{}, false
	}
	for i, part := range parts {
		edge, err := strconv.ParseInt(part, 10, 32)
		if err != nil {
			return uitree.Rect{}, false
		}
		edges[i] = float64(edge)
	}
	return uitree.Rect{X0: edges[0], Y0: edges[1], X1: edges[2], Y1: edges[3]}, true
}
