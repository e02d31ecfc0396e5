package page

import (
	"context"
	"encoding/json"
	"fmt"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// deedPrefix tells the helper's word of a deed from its other messages, without parsing it.
const deedPrefix = `{"deed":`

// Deed is one thing that a person did in a page, as helper/witness.js tells it.
type Deed struct {
	// Kind is "down", and then "up", "undo" or "drag", for the pointer; "menu" when the page takes a right
	// click; "double" after the second of two clicks; "click" for one with no pointer; "type", "select" or
	// "key"; or, for what has no details, "chord", "shortcut" or "files".
	Kind string
	// Text is the button, the key, or all that the field holds. That of a password is "", with Secret set.
	Text    string
	Secret  bool
	Options []string
	// NewLine says that the Enter before it was part of the typing.
	NewLine bool

	// Target is what it was done to. Tree is the page as it was before, and Element
	// is the target in it. Those two are nil where they are not known.
	Target  uitree.ID    `json:"-"`
	Tree    *uitree.Tree `json:"-"`
	Element *uitree.Node `json:"-"`
	// Hovered holds what the pointer had to rest on for Element to be shown.
	Hovered []uitree.ID `json:"-"`
}

// Report is a deed that has yet to be read.
type Report struct {
	in      *document
	latest  *uitree.Tree
	payload string
}

// Witness passes what a person does in any frame to hear, which must not block, until it is called with nil.
func (p *Page) Witness(hear func(Report)) {
	p.mu.Lock()
	p.witness = hear
	p.mu.Unlock()
	p.session.Start("Page.enable", cdp.Params{"enableFileChooserOpenedEvent": hear != nil})
	p.tellHelpers(hear != nil)
}

// Rewitness brings in the frames whose helper is new.
func (p *Page) Rewitness() {
	p.mu.Lock()
	on := p.witness != nil && p.dialog == nil
	p.mu.Unlock()
	if on {
		p.tellHelpers(true)
	}
}

func (p *Page) tellHelpers(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, each := range p.frames.byID {
		if each.helper.ID != 0 {
			each.session.Start("Runtime.evaluate", cdp.Params{
				"expression": fmt.Sprintf("globalThis.%s?.witness(%t)", p.token, on), "uniqueContextId": each.helper.UniqueID,
			})
		}
	}
}

func (p *Page) hearDeed(s cdp.Session, worldID int, payload string) {
	report := Report{latest: p.view.latest().tree, payload: payload}
	p.mu.Lock()
	hear := p.witness
	for id, each := range p.frames.byID {
		if each.session == s && each.helper.ID == worldID {
			if each.document == nil {
				each.document = &document{page: p, session: s, frameID: id, world: each.helper}
			}
			report.in = each.document
		}
	}
	p.mu.Unlock()
	if hear != nil {
		hear(report)
	}
}

// Read returns the deed. It may look at the page, for a frame that no look has yet seen.
func (r Report) Read(ctx context.Context) Deed {
	told := decode[struct {
		Deed struct {
			Deed
			ID    int
			Over  []int
			Sight *lookAnswer
		}
	}](json.RawMessage(r.payload)).Deed
	deed := told.Deed
	if told.ID == 0 || r.in == nil {
		return deed
	}
	p := r.in.page
	id := r.in.assign(told.ID, p.options.NextID)
	if deed.Tree = r.in.graft(r.latest, told.Sight); deed.Tree.Node(id) == nil {
		ctx, cancel := context.WithTimeout(ctx, framePatience)
		defer cancel()
		later, _ := p.Look(ctx)
		deed.Tree = r.in.graft(later, told.Sight)
	}
	deed.Target, deed.Element = id, deed.Tree.Node(id)
	for _, local := range told.Over {
		deed.Hovered = append(deed.Hovered, r.in.idOf(local))
	}
	return deed
}

// graft returns a tree of the whole tab in which this document is as its helper saw it.
func (d *document) graft(tree *uitree.Tree, seen *lookAnswer) *uitree.Tree {
	if seen == nil {
		return tree
	}
	var update uitree.Update
	next := d.page.options.NextID
	for i := range seen.Nodes {
		update.Nodes = append(update.Nodes, d.convert(&seen.Nodes[i], next))
	}
	for _, frame := range seen.Frames {
		node := d.convert(&frame.Node, next)
		if old := tree.Node(node.ID); old != nil {
			node.Children = old.Children
		}
		update.Nodes = append(update.Nodes, node)
	}
	if d.frameID == d.page.mainFrame() {
		update.Root = d.idOf(seen.Root)
	}
	grafted, err := tree.Apply(update)
	if err != nil {
		return nil
	}
	return grafted
}
