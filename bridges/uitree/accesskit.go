package uitree

import (
	"encoding/json"
	"errors"
)

// These types follow the serde form of the accesskit crate, version 0.25.

const akRootTree = "00000000-0000-0000-0000-000000000000"

type akUpdate[Pair any] struct {
	Nodes  []Pair  `json:"nodes"`
	Tree   *akTree `json:"tree"`
	TreeID string  `json:"treeId"`
	Focus  *uint64 `json:"focus"`
}

type akTree struct {
	Root        *uint64 `json:"root"`
	ToolkitName *string `json:"toolkitName"`
}

type akNode struct {
	Role         Role         `json:"role"`
	Actions      uint32       `json:"actions"`
	ChildActions uint32       `json:"childActions"`
	Flags        uint32       `json:"flags"`
	Properties   akProperties `json:"properties"`
}

type akProperties struct {
	Children       []uint64    `json:"children,omitempty"`
	LabelledBy     []uint64    `json:"labelledBy,omitempty"`
	PreviousOnLine *uint64     `json:"previousOnLine,omitempty"`
	Label          string      `json:"label,omitempty"`
	Description    string      `json:"description,omitempty"`
	Value          string      `json:"value,omitempty"`
	AuthorID       string      `json:"authorId,omitempty"`
	Placeholder    string      `json:"placeholder,omitempty"`
	URL            string      `json:"url,omitempty"`
	ScrollX        *float64    `json:"scrollX,omitempty"`
	ScrollXMin     float64     `json:"scrollXMin,omitempty"`
	ScrollXMax     float64     `json:"scrollXMax,omitempty"`
	ScrollY        *float64    `json:"scrollY,omitempty"`
	ScrollYMin     float64     `json:"scrollYMin,omitempty"`
	ScrollYMax     float64     `json:"scrollYMax,omitempty"`
	Numeric        *float64    `json:"numericValue,omitempty"`
	MinNumeric     *float64    `json:"minNumericValue,omitempty"`
	MaxNumeric     *float64    `json:"maxNumericValue,omitempty"`
	RowSpan        uint16      `json:"rowSpan,omitempty"`
	ColumnSpan     uint16      `json:"columnSpan,omitempty"`
	Level          *uint16     `json:"level,omitempty"` // from 0
	Expanded       *bool       `json:"expanded,omitempty"`
	Selected       bool        `json:"selected,omitempty"`
	Invalid        string      `json:"invalid,omitempty"`
	Toggled        string      `json:"toggled,omitempty"`
	ListStyle      string      `json:"listStyle,omitempty"`
	Transform      *[6]float64 `json:"transform,omitempty"`
	Bounds         *akRect     `json:"bounds,omitempty"`
}

type akRect struct {
	X0 float64 `json:"x0"`
	Y0 float64 `json:"y0"`
	X1 float64 `json:"x1"`
	Y1 float64 `json:"y1"`
}

// These give the bit that AccessKit has for each of ours.
var (
	akFlags = [...]struct {
		state State
		bit   uint32
	}{{Multiselectable, 1 << 1}, {Required, 1 << 2}, {Busy, 1 << 4}, {Modal, 1 << 6}, {ReadOnly, 1 << 8}, {Disabled, 1 << 9}}
	akActions = [...]struct {
		action Actions
		bit    uint32
	}{{Click, 1 << 0}, {Focus, 1 << 1}, {SetValue, 1 << 20}}
	akToggles = [...]struct {
		state State
		word  string
	}{{Checked, "true"}, {Unchecked, "false"}, {Mixed, "mixed"}}
)

const (
	akHidden = 1 << 0

	// These pairs of actions, with no offsets, are an unmeasured scroll.
	akScrollsY = 1<<11 | 1<<14
	akScrollsX = 1<<12 | 1<<13
)

// AccessKit returns the tree as the JSON of one AccessKit TreeUpdate. That has no
// place for [Covered] or Submits, and shows [Offscreen] only by a node's bounds.
func (t *Tree) AccessKit() ([]byte, error) {
	if t == nil {
		return nil, errors.New("the tree is empty, and AccessKit needs a root")
	}
	root := uint64(t.Root().ID)
	u := akUpdate[[2]any]{Tree: &akTree{&root, new("AgentKit")}, TreeID: akRootTree, Focus: &root}
	if t.focus != 0 {
		u.Focus = new(uint64(t.focus))
	}
	lastChild := make([]ID, len(t.entries))
	for i := range t.entries {
		e := &t.entries[i]
		n := toAccessKit(e.Node)
		if e.parent >= 0 {
			if previous := lastChild[e.parent]; e.State&Inline != 0 && previous != 0 {
				n.Properties.PreviousOnLine = new(uint64(previous))
			}
			lastChild[e.parent] = e.ID
		}
		u.Nodes = append(u.Nodes, [2]any{e.ID, n})
	}
	return json.Marshal(u)
}

func toAccessKit(n *Node) akNode {
	ak := akNode{Role: n.Role, Properties: akProperties{
		Children: convertIDs[uint64](n.Children), Label: n.Name, Description: n.Description, Value: n.Value,
		AuthorID: n.AuthorID, Placeholder: n.Placeholder, URL: n.URL,
		RowSpan: small(n.RowSpan), ColumnSpan: small(n.ColumnSpan), Selected: n.State&Selected != 0,
	}}
	p := &ak.Properties
	if n.Role == "label" {
		p.Label, p.Value = "", n.Name
	}
	for _, a := range akActions {
		if n.Actions&a.action != 0 {
			ak.Actions |= a.bit
		}
	}
	ak.setState(n.State)
	if n.Level > 0 {
		p.Level = new(small(n.Level - 1))
	}
	if r := n.Range; r != nil {
		p.Numeric, p.MinNumeric, p.MaxNumeric = &r.Now, &r.Min, &r.Max
	}
	if s := n.Scroll; s != nil && s.Unmeasured {
		if s.MaxX > 0 {
			ak.Actions |= akScrollsX
		}
		if s.MaxY > 0 {
			ak.Actions |= akScrollsY
		}
	} else if s != nil {
		p.ScrollX, p.ScrollXMax, p.ScrollY, p.ScrollYMax = &s.X, s.MaxX, &s.Y, s.MaxY
	}
	if n.Bounds != (Rect{}) {
		p.Bounds = new(akRect(n.Bounds))
	}
	return ak
}

func (ak *akNode) setState(s State) {
	p := &ak.Properties
	for _, f := range akFlags {
		if s&f.state != 0 {
			ak.Flags |= f.bit
		}
	}
	for _, toggle := range akToggles {
		if s&toggle.state != 0 {
			p.Toggled = toggle.word
		}
	}
	if s&(Expanded|Collapsed) != 0 {
		p.Expanded = new(s&Expanded != 0)
	}
	if s&Invalid != 0 {
		p.Invalid = "true"
	}
	if s&Ordered != 0 {
		p.ListStyle = "numeric"
	}
	if s&Filled != 0 && ak.Role == "passwordInput" {
		p.Value = "•"
	}
}

func small(n int) uint16 { return uint16(min(max(n, 0), 1<<16-1)) }

func (ak *akNode) state() (s State) {
	p := &ak.Properties
	set := func(state State, on bool) {
		if on {
			s |= state
		}
	}
	for _, f := range akFlags {
		set(f.state, ak.Flags&f.bit != 0)
	}
	for _, toggle := range akToggles {
		set(toggle.state, p.Toggled == toggle.word)
	}
	set(Expanded, p.Expanded != nil && *p.Expanded)
	set(Collapsed, p.Expanded != nil && !*p.Expanded)
	set(Selected, p.Selected)
	set(Invalid, p.Invalid != "")
	set(Ordered, p.ListStyle == "numeric")
	set(Inline, p.PreviousOnLine != nil)
	return s
}
