package desktop

import (
	"context"
	"slices"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// Choose selects through the program. Where a combo box does not allow that, as in Qt, it is opened and the option is clicked.
func (s *Screen) Choose(ctx context.Context, list uitree.ID, options []uitree.ID) error {
	e, err := s.workable(list)
	if err != nil {
		return err
	}
	var wanted []*element
	for _, id := range options {
		option, err := s.element(id)
		if err != nil {
			return err
		}
		wanted = append(wanted, option)
	}
	if e.node.Role != "comboBox" {
		return s.chooseInList(ctx, e, wanted)
	}
	// An open list would stay open, and the index of an option in a submenu is not the box's.
	option := wanted[0]
	if e.node.State&uitree.Expanded == 0 && option.object.Parent.Parent == e.object {
		if err := e.object.Select(ctx, option.object); !declined(err) {
			return s.made(e.window, byAction, acted(e, err))
		}
	}
	return s.chooseByClicks(ctx, e, option)
}

// chooseInList makes some options the whole selection.
func (s *Screen) chooseInList(ctx context.Context, list *element, wanted []*element) error {
	changed := false
	for _, option := range list.children {
		want, is := slices.Contains(wanted, option), option.node.State&uitree.Selected != 0
		var err error
		switch {
		case want == is || option.object == nil || !want && list.node.State&uitree.Multiselectable == 0:
			continue
		case !list.has(atspi.HasSelection):
			err = option.object.Do(ctx, "toggle")
		case want:
			err = list.object.Select(ctx, option.object)
		default:
			err = list.object.Deselect(ctx, option.object)
		}
		if err = s.made(list.window, byAction, acted(option, err)); err != nil && changed {
			return halfway("a part of the selection was changed", err)
		} else if err != nil {
			return err
		}
		changed = true
	}
	return nil
}

func (s *Screen) chooseByClicks(ctx context.Context, box, option *element) error {
	deed := box.String() + " takes no choice but a click, which"
	if _, err := s.display(box, deed); err != nil {
		return err
	}
	if box.node.State&uitree.Expanded == 0 {
		if err := s.Click(ctx, uitree.Spot{Point: box.visible.Center(), ID: box.node.ID}, oneClick); err != nil {
			return err
		}
	}
	opened := box.String() + " was opened"
	s.awaitStill(ctx)
	if _, err := s.see(ctx); err != nil {
		return halfway(opened, err)
	}
	spot, err := s.Aim(ctx, option.node.ID)
	if err == nil {
		err = s.realClick(ctx, spot, oneClick, deed)
	}
	return halfway(opened, err)
}
