package page

import (
	"encoding/json"
	"sync"

	"agentkit/bridges/uitree"
)

// flagsJSON tells the helper the bits, so that they are defined in one place.
func flagsJSON() []byte {
	text, _ := json.Marshal(map[string]any{ // it holds only numbers
		"click": uitree.Click, "focus": uitree.Focus, "setValue": uitree.SetValue,
		"disabled": uitree.Disabled, "readOnly": uitree.ReadOnly, "required": uitree.Required, "invalid": uitree.Invalid,
		"busy": uitree.Busy, "modal": uitree.Modal, "multiselectable": uitree.Multiselectable, "checked": uitree.Checked,
		"unchecked": uitree.Unchecked, "mixed": uitree.Mixed, "expanded": uitree.Expanded, "collapsed": uitree.Collapsed,
		"selected": uitree.Selected, "filled": uitree.Filled, "offscreen": uitree.Offscreen, "covered": uitree.Covered,
		"inline": uitree.Inline, "ordered": uitree.Ordered,
	})
	return text
}

// wireNode is the helper's TreeNode.
type wireNode struct {
	ID                   int
	Role                 uitree.Role
	State                uitree.State
	Actions              uitree.Actions
	Name, Value, Submits string
	Fixed                struct {
		Author, URL, Placeholder, Description string
		Level, Rows, Columns                  int
	}
	Range    *[3]float64
	Scroll   *[4]float64
	Box      [4]float64
	Children []int
}

// mirror joins the ids that one document's helper gives to those of the tree.
type mirror struct {
	mu     sync.Mutex
	global map[int]uitree.ID
	local  map[uitree.ID]int
	// frames holds the protocol's id for each frame element.
	frames map[int]string
}

// idOf returns the tree's id for one of the helper's, or 0.
func (m *mirror) idOf(local int) uitree.ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.global[local]
}

func (m *mirror) localOf(id uitree.ID) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.local[id]
}

// assign is idOf that makes an id where there is none.
func (m *mirror) assign(local int, next func() uitree.ID) uitree.ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := m.global[local]
	if id == 0 {
		if m.global == nil {
			m.global, m.local = map[int]uitree.ID{}, map[uitree.ID]int{}
		}
		id = next()
		m.global[local], m.local[id] = id, local
	}
	return id
}

// free forgets elements that the page's garbage collector has taken.
func (m *mirror) free(locals []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, local := range locals {
		delete(m.local, m.global[local])
		delete(m.global, local)
		delete(m.frames, local)
	}
}

func (m *mirror) convert(w *wireNode, next func() uitree.ID) *uitree.Node {
	n := &uitree.Node{
		ID: m.assign(w.ID, next), Role: w.Role, State: w.State, Actions: w.Actions,
		Name: w.Name, Value: w.Value, Submits: w.Submits,
		AuthorID: w.Fixed.Author, URL: w.Fixed.URL, Placeholder: w.Fixed.Placeholder, Description: w.Fixed.Description,
		Level: max(w.Fixed.Level, 0), RowSpan: w.Fixed.Rows, ColumnSpan: w.Fixed.Columns,
		Bounds: uitree.Rect{X0: w.Box[0], Y0: w.Box[1], X1: w.Box[2], Y1: w.Box[3]},
	}
	if n.Description == n.Name { // a tooltip that serves as the name
		n.Description = ""
	}
	if r := w.Range; r != nil {
		n.Range = &uitree.Range{Min: r[0], Max: r[1], Now: r[2]}
	}
	if s := w.Scroll; s != nil {
		n.Scroll = &uitree.Scroll{X: s[0], Y: s[1], MaxX: s[2], MaxY: s[3]}
	}
	if len(w.Children) > 0 {
		n.Children = make([]uitree.ID, len(w.Children))
		for i, child := range w.Children {
			n.Children[i] = m.assign(child, next)
		}
	}
	return n
}
