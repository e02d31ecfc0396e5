package web

import (
	"strconv"
	"testing"

	"agentkit/bridges/browser/cdp"
)

// control is an interactive element as Chromium's accessibility tree has it.
type control struct {
	role, name string
	// flat is set if it is laid out with no width or no height.
	flat bool
}

// interactive lists Chromium's roles for what a person operates, each with our word for it.
func interactive() map[string]string {
	roles := map[string]string{
		// ARIA has no word for these.
		"Date": "dateinput", "DateTime": "datetimeinput", "InputTime": "timeinput",
		"ColorWell": "colorwell", "DisclosureTriangle": "disclosuretriangle",
	}
	for _, role := range []string{
		"button", "checkbox", "combobox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio",
		"option", "radio", "searchbox", "slider", "spinbutton", "switch", "tab", "textbox", "treeitem",
	} {
		roles[role] = role
	}
	return roles
}

// inspector asks a browser for its own view, on a connection that the node does not use.
type inspector struct {
	t    *testing.T
	conn *cdp.Conn
}

func (in inspector) call(s cdp.Session, method string, params cdp.Params, result any) {
	in.t.Helper()
	if err := s.Call(in.t.Context(), method, params, result); err != nil {
		in.t.Fatalf("%s: %v", method, err)
	}
}

// controls returns those of every frame. It numbers them from 1, and gives each a
// data-oracle attribute that lists the bits that are set in its number.
func (in inspector) controls() (all []control) {
	browser := in.conn.Session("")
	var list struct {
		TargetInfos []struct{ TargetID, Type string }
	}
	in.call(browser, "Target.getTargets", nil, &list)
	for _, target := range list.TargetInfos {
		if target.Type != "page" && target.Type != "iframe" {
			continue
		}
		var attached struct{ SessionID string }
		in.call(browser, "Target.attachToTarget", cdp.Params{"targetId": target.TargetID, "flatten": true}, &attached)
		all = in.addControls(all, in.conn.Session(attached.SessionID))
		in.call(browser, "Target.detachFromTarget", cdp.Params{"sessionId": attached.SessionID}, nil)
	}
	return all
}

func (in inspector) addControls(all []control, s cdp.Session) []control {
	var document struct{ Root domNode }
	in.call(s, "DOM.getDocument", cdp.Params{"depth": -1, "pierce": true}, &document)
	elements := map[int]int{}
	document.Root.index(elements)

	var frames struct{ FrameTree frameTree }
	in.call(s, "Page.getFrameTree", nil, &frames)
	roles := interactive()
	for _, frame := range frames.FrameTree.ids() {
		var tree struct {
			Nodes []struct {
				Ignored          bool
				Role, Name       struct{ Value string }
				BackendDOMNodeID int
			}
		}
		in.call(s, "Accessibility.getFullAXTree", cdp.Params{"frameId": frame}, &tree)
		for _, n := range tree.Nodes {
			id, role := elements[n.BackendDOMNodeID], roles[n.Role.Value]
			if n.Ignored || id == 0 || role == "" {
				continue
			}
			delete(elements, n.BackendDOMNodeID) // a node can be listed twice
			var box struct{ Model struct{ Width, Height int } }
			laidOut := s.Call(in.t.Context(), "DOM.getBoxModel", cdp.Params{"nodeId": id}, &box) == nil
			all = append(all, control{role, n.Name.Value, laidOut && box.Model.Width*box.Model.Height == 0})
			in.call(s, "DOM.setAttributeValue", cdp.Params{"nodeId": id, "name": "data-oracle", "value": bitsOf(len(all))}, nil)
		}
	}
	return all
}

func bitsOf(number int) (list string) {
	for bit := 1; bit <= number; bit *= 2 {
		if number&bit != 0 {
			list += " " + strconv.Itoa(bit)
		}
	}
	return list
}

type domNode struct {
	NodeID, BackendNodeID int
	ShadowRootType        string
	Children, ShadowRoots []domNode
	ContentDocument       *domNode
}

// index maps the backend ids of the page's own nodes to their ids. The parts that
// Chromium draws a control with, such as the month of a date field, are not the page's.
func (n domNode) index(ids map[int]int) {
	if n.ShadowRootType == "user-agent" {
		return
	}
	ids[n.BackendNodeID] = n.NodeID
	for _, child := range append(n.Children, n.ShadowRoots...) {
		child.index(ids)
	}
	if n.ContentDocument != nil {
		n.ContentDocument.index(ids)
	}
}

type frameTree struct {
	Frame       struct{ ID string }
	ChildFrames []frameTree
}

func (f frameTree) ids() []string {
	ids := []string{f.Frame.ID}
	for _, child := range f.ChildFrames {
		ids = append(ids, child.ids()...)
	}
	return ids
}
