package uitree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentkit/internal/suggest"
)

// akSaved takes a node in today's form, or in the flat one that AccessKit wrote up to version 0.16.
type akSaved struct {
	Role       Role            `json:"role"`
	Actions    json.RawMessage `json:"actions"`
	Flags      uint32          `json:"flags"`
	Properties *akProperties   `json:"properties"`

	akFlat
}

type akFlat struct {
	akProperties
	Name            string `json:"name"`
	Checked         string `json:"checked"`
	Hidden          bool   `json:"hidden"`
	Multiselectable bool   `json:"multiselectable"`
	Required        bool   `json:"required"`
	Busy            bool   `json:"busy"`
	Modal           bool   `json:"modal"`
	ReadOnly        bool   `json:"readOnly"`
	Disabled        bool   `json:"disabled"`
}

// akFile gathers the updates of a file, as an AccessKit adapter would.
type akFile struct {
	nodes       map[uint64]*akNode
	root, focus *uint64
}

func (f *akFile) add(v savedValue) error {
	var u akUpdate[json.RawMessage]
	if err := json.Unmarshal(v.text, &u); err != nil {
		return v.explain(err)
	}
	if u.TreeID != "" && u.TreeID != akRootTree {
		return v.errorf("this is an update of the subtree %s: only the root tree can be read", brief(u.TreeID))
	}
	if len(f.nodes)+len(u.Nodes) > 2*maxNodes {
		return errTooMany
	}
	if u.Tree != nil {
		f.root = u.Tree.Root
	}
	if f.root == nil {
		return v.errorf(`the first update has no "tree": {"root": ID}, so it is only a change: save from the start`)
	}
	f.focus = u.Focus
	if f.nodes == nil {
		f.nodes = make(map[uint64]*akNode, len(u.Nodes))
	}
	rest := v
	for i, pair := range u.Nodes {
		rest = rest.from(bytes.Index(rest.text, pair))
		id, n, err := decodePair(pair)
		if err != nil {
			return rest.errorf("nodes[%d]: %v", i, err)
		}
		f.nodes[id] = n
	}
	return nil
}

func decodePair(text []byte) (id uint64, _ *akNode, _ error) {
	var pair []json.RawMessage
	if json.Unmarshal(text, &pair) != nil || len(pair) != 2 {
		return 0, nil, errors.New("expected a pair [ID, NODE]")
	}
	if json.Unmarshal(pair[0], &id) != nil || string(pair[0]) == "null" {
		return 0, nil, errors.New("the id must be a whole number from 0 to 2^64-1, with no quotes")
	}
	var saved akSaved
	if err := json.Unmarshal(pair[1], &saved); err != nil {
		return 0, nil, errors.New(wrongType(err))
	}
	n, err := saved.node()
	return id, n, err
}

func (s *akSaved) node() (*akNode, error) {
	if s.Role == "" {
		return nil, errors.New(`the node has no "role"`)
	}
	n := &akNode{Role: currentRole(s.Role), Flags: s.Flags}
	// To read on would show the value of a misspelt password field.
	if roles().info[n.Role] == nil {
		return nil, fmt.Errorf("AccessKit 0.25 has no role %s%s", brief(string(s.Role)), suggest.Hint(string(s.Role), strings.Fields(accessKitRoles)))
	}
	if s.Properties != nil {
		n.Properties = *s.Properties
	} else {
		s.unflatten(n)
	}
	var names []string
	if s.Actions != nil && json.Unmarshal(s.Actions, &n.Actions) != nil && json.Unmarshal(s.Actions, &names) != nil {
		return nil, errors.New("actions must be a bit mask, or a list of names")
	}
	if slices.Contains(names, "default") {
		names = append(names, "click")
	}
	for _, a := range akActions {
		if flagsOf[Actions](names, actionNames[:])&a.action != 0 {
			n.Actions |= a.bit
		}
	}
	return n, nil
}

func (f *akFlat) unflatten(n *akNode) {
	n.Properties = f.akProperties
	p := &n.Properties
	p.Label, p.Toggled = cmp.Or(p.Label, f.Name), cmp.Or(p.Toggled, f.Checked)
	if p.Level != nil {
		p.Level = new(max(*p.Level, 1) - 1)
	}
	if f.Hidden {
		n.Flags |= akHidden
	}
	for i, set := range [len(akFlags)]bool{f.Multiselectable, f.Required, f.Busy, f.Modal, f.ReadOnly, f.Disabled} {
		if set {
			n.Flags |= akFlags[i].bit
		}
	}
}

// currentRole translates the roles that AccessKit has renamed or dropped.
func currentRole(r Role) Role {
	switch r {
	case "staticText":
		return "label"
	case "inlineTextBox":
		return "textRun"
	case "toggleButton":
		return "button"
	case "pre":
		return "code"
	case "descriptionListTerm":
		return "term"
	case "descriptionListDetail":
		return "definition"
	case "directory":
		return "list"
	case "headerAsNonLandmark":
		return "sectionHeader"
	case "footerAsNonLandmark":
		return "sectionFooter"
	case "portal":
		return "genericContainer"
	}
	return r
}
