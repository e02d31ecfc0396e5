package screen

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// dropDown is one select on a control that a program draws itself, and that is worked with clicks.
type dropDown struct {
	selectParams
	actor   *Actor
	before  *uitree.Tree
	control *uitree.Node

	// closed is the screen just before the click that opened the list, or nil if none was needed.
	closed *uitree.Tree
	// clicked is set by the first click, after which no failure may say that nothing was done.
	clicked bool
	notes   []string
}

// begin has the owner asked once for all the clicks, and opens the list.
func (d *dropDown) begin(ctx context.Context) error {
	if len(d.Option) == 0 {
		return uitree.Refuse(uitree.Malformed, "%s cannot be cleared; name an option", d.before.Describe(d.control.ID))
	}
	// A page's own drop-down may take several options without saying so.
	if len(d.Option) > 1 && d.control.Role == "comboBox" && d.control.State&uitree.Multiselectable == 0 && !isPage(d.before) {
		return uitree.Refuse(uitree.Malformed, "%s takes exactly one option", d.before.Describe(d.control.ID))
	}
	if d.actor.words.in(d.Option...) {
		if err := d.require(ctx); err != nil {
			return err
		}
	}
	return d.open(ctx, d.before, d.Option[0])
}

func (d *dropDown) require(ctx context.Context) error {
	return require(ctx, "option "+d.Option.String()+" of ", d.before, d.control)
}

// open clicks the control, unless its list is showing.
func (d *dropDown) open(ctx context.Context, tree *uitree.Tree, name string) error {
	control := tree.Node(d.control.ID)
	if control == nil {
		return final{uitree.Refuse(uitree.Stale, "%s is gone", d.before.Describe(d.control.ID))}
	}
	if control.State&uitree.Expanded != 0 || len(below(tree, control, isOption)) > 0 || called(tree, d.offered(tree, name), name) != nil {
		return nil
	}
	if err := d.click(ctx, tree, control); err != nil {
		return err
	}
	d.closed = tree
	return nil
}

func (d *dropDown) click(ctx context.Context, tree *uitree.Tree, n *uitree.Node) error {
	spot, err := d.actor.screen.Aim(ctx, n.ID)
	if err != nil {
		return refusal(err)
	}
	if d.actor.stakeAt(ctx, tree, n, spot) != nil {
		if err := d.require(ctx); err != nil {
			return err
		}
	}
	if err := d.actor.screen.Click(ctx, spot, uitree.Tap{Button: "left", Count: 1}); err != nil {
		return err
	}
	d.clicked = true
	return nil
}

// offered returns what may be an option of the control: those in it, else those that
// opening it brought, else any text that it brought. Of a list that was open already,
// all that is known is that its options can be reached.
func (d *dropDown) offered(tree *uitree.Tree, name string) []*uitree.Node {
	control := tree.Node(d.control.ID)
	var own, brought, texts []*uitree.Node
	for n := range tree.All() {
		old := d.closed.Node(n.ID)
		fresh := d.closed != nil && (old == nil || old.State&uitree.Covered != 0 && n.State&uitree.Covered == 0)
		switch {
		case isOption(n) && control != nil && inside(tree, n, control):
			own = append(own, n)
		case isOption(n) && n.Role != "menuListOption":
			if fresh || d.closed == nil && control != nil && control.State&uitree.Expanded != 0 && n.State&uitree.Covered == 0 {
				brought = append(brought, n)
			}
		case fresh && len(n.Children) == 0 && n.Name != "" && !isField(n):
			texts = append(texts, n)
		}
	}
	for _, options := range [...][]*uitree.Node{own, brought, texts} {
		if called(tree, options, name) != nil {
			return options
		}
	}
	if own != nil || brought != nil {
		return slices.Concat(own, brought)
	}
	return texts
}

// finish clicks each option, and checks the outcome where the screen shows it.
func (d *dropDown) finish(ctx context.Context) (Result, error) {
	var last *uitree.Node
	for i, name := range d.Option {
		var err error
		if last, err = d.take(ctx, name, i > 0); err == nil {
			continue
		} else if !d.clicked || causeOf(err) == 0 {
			return Result{}, Classify(err)
		}
		done := "was clicked open"
		if i > 0 {
			done += " and " + d.Option[:i].String() + " chosen"
		}
		return Result{}, node.Errorf(node.Business, "%s %s, but %v", d.before.Describe(d.control.ID), done, err)
	}
	result, after := d.actor.conclude(ctx, d.before, d.control)
	result.Element.foundBy(&d.Target)
	result.Notes = slices.Insert(result.Notes, 0, d.notes...)
	if control := after.Node(d.control.ID); control != nil && d.refused(after, control, last) {
		return result, notKept(d.before, last.Name, control)
	}
	return result, nil
}

// take waits for one option and clicks it. The option before it may have closed the list.
func (d *dropDown) take(ctx context.Context, name string, reopen bool) (option *uitree.Node, err error) {
	d.settle(ctx)
	toggled, w := false, &walk{actor: d.actor}
	_, err = d.actor.persist(ctx, seek(d.Timeout), func(tree *uitree.Tree) (err error) {
		// A control that does not say that it is open is closed by the click that was to open it.
		if shut := !toggled && d.lost(tree, name); shut || reopen {
			if err := d.open(ctx, tree, name); err != nil {
				return err
			}
			toggled, reopen = true, false
			d.settle(ctx)
			if tree, err = d.actor.look(ctx); err != nil {
				return err
			}
		}
		look := func(now *uitree.Tree) (*uitree.Node, error) { return pick(now, d.control, d.offered(now, name), name) }
		if option, err = look(tree); causeOf(err) == uitree.NotFound && w.first == nil {
			option, err = w.to(ctx, tree, d.lists(tree, name), look, err)
			tree = cmp.Or(w.found, tree)
		}
		if err != nil {
			return err
		}
		list := closest(tree, option, isList)
		if option.State&uitree.Checked != 0 && option.Role != "menuItemRadio" || option.State&uitree.Selected != 0 && list != nil && list.State&uitree.Multiselectable != 0 {
			return nil // a click would take it out again
		}
		return d.click(ctx, tree, option)
	})
	return option, err
}

// lists returns the area in which more options may be out of the tree, if there is one.
func (d *dropDown) lists(tree *uitree.Tree, name string) []*uitree.Node {
	options := d.offered(tree, name)
	if i := slices.IndexFunc(options, isOption); i >= 0 {
		if area := closest(tree, options[i], searchable); area != nil && (d.closed.Node(area.ID) == nil || area.ID == d.control.ID) {
			return []*uitree.Node{area}
		}
	}
	return nil
}

// lost reports whether the opening click made the option disappear.
func (d *dropDown) lost(tree *uitree.Tree, name string) bool {
	if tree.Node(d.control.ID) == nil {
		return false // the list is a window of its own, which hides all the rest
	}
	for n := range d.closed.All() {
		if tree.Node(n.ID) == nil && sameName(n.Name, name) {
			return true
		}
	}
	return false
}

// settle lets the last click take effect. If that fails, so will the look that follows.
func (d *dropDown) settle(ctx context.Context) {
	if d.clicked {
		ctx, cancel := keepBack(ctx, 2*stepTime)
		defer cancel()
		notes, _, _ := d.actor.screen.Settle(ctx)
		d.notes = append(d.notes, notes...)
	}
}

// refused reports whether the screen shows that the option was not taken. A control may
// show a choice in other words, so only one that shows what it did before counts.
func (d *dropDown) refused(after *uitree.Tree, control, option *uitree.Node) bool {
	if now := after.Node(option.ID); now != nil {
		if now.State&(uitree.Selected|uitree.Checked) != 0 {
			return false
		}
		rivals := below(after, control, func(n *uitree.Node) bool { return isOption(n) && n.State&uitree.Selected != 0 })
		if now.State&uitree.Unchecked != 0 || rivals != nil {
			return true
		}
	}
	return len(d.Option) == 1 && option.State&uitree.Selected == 0 && control.Role == "comboBox" &&
		control.Value != "" && control.Value == d.control.Value && !strings.Contains(spell(control.Value), spell(option.Name))
}
