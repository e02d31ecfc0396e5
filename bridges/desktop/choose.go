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

// chooseInList makes some options the whole selection. Those come first, since in a list that takes one they end the others.
func (s *Screen) chooseInList(ctx context.Context, list *element, wanted []*element) error {
	begun := false
	// step does a deed if an option's state is not yet as it should be.
	step := func(option *element, selected bool, deed func() error) error {
		states, err := option.object.ReadStates(ctx)
		if err == nil && states.Has(atspi.Selected) == selected {
			return s.made(list.window, byAction, nil)
		} else if err = unmade(option, err); err == nil {
			err = s.made(list.window, byAction, acted(option, deed()))
		}
		if begun {
			return halfway("a part of the selection was set", err)
		}
		begun = true
		return err
	}
	for _, option := range slices.Concat(wanted, list.children, wanted) {
		selected := slices.Contains(wanted, option)
		if option.object == nil || !selected && option.node.State&uitree.Selected == 0 {
			continue
		}
		err := step(option, selected, func() error {
			switch {
			case !list.has(atspi.HasSelection): // as in Qt
				return option.object.Do(ctx, "toggle")
			case selected:
				return list.object.Select(ctx, option.object)
			}
			// Asked to deselect one row, GTK 3 takes another. So all go, and the wanted ones come again.
			return list.object.ClearSelection(ctx)
		})
		if err != nil {
			return err
		}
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
