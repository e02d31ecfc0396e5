package atspi

import (
	"cmp"
	"image"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// due reports whether an aspect must be read, and takes it as read.
func (r *record) due(what aspect) bool {
	was := r.stale
	r.stale &^= what
	return was&what != 0
}

func (w *walk) readKind(r *record) {
	if !r.due(ofKind) {
		return
	}
	w.ask(r.path, "Accessible.GetRole", func(a []any) {
		if role := Role(arg[uint32](a, 0)); role != r.Role {
			r.Facts, r.rowAt, r.masked, r.stale = Facts{Role: role}, [2]int{}, false, everything&^(ofKind|ofStates)
			w.renew(r)
		}
	})
	w.ask(r.path, "Accessible.GetInterfaces", func(a []any) { r.Interfaces = interfacesOf(list[string](a, 0)) })
	r.stale |= ofStates
}

func (w *walk) readStates(r *record) {
	if !r.due(ofStates) {
		return
	}
	w.ask(r.path, "Accessible.GetState", func(a []any) {
		if r.States = statesOf(list[uint32](a, 0)); a == nil || r.States.Has(Defunct) {
			r.States, r.stale = Defunct, everything
			r.parent.stale |= ofChildren
			w.renew(r)
		}
	})
}

func (w *walk) readName(r *record) {
	if !r.due(ofName) {
		return
	}
	w.get(r.path, "Accessible", "Name", func(a []any) {
		name := clip(arg[string](a, 0), maxName)
		// Toolkits use the object of a row again for other data.
		if name != r.Name && (r.Role == RoleTableCell || r.Role == RoleListItem || r.Role == RoleTreeItem || r.Role == RoleTableRow) {
			w.renew(r)
		}
		r.Name = name
	})
}

// farthest bounds a coordinate. GTK 3 puts what is not laid out at the least int32.
const farthest = 1 << 28

func (w *walk) readExtents(r *record) {
	// The boxes of GTK 3 are many, and only pass their place on.
	mere := r.Role == RoleSeparator || w.gtk3 && r.Role == RoleFiller && r.depth > 1 && r.States.Has(Showing)
	if r.extents, r.sized = (image.Rectangle{}), true; mere || !r.Interfaces.Has(HasComponent) {
		return
	}
	w.ask(r.path, "Component.GetExtents", func(a []any) {
		box := arg[[]any](a, 0)
		x, y, width, height := int(arg[int32](box, 0)), int(arg[int32](box, 1)), int(arg[int32](box, 2)), int(arg[int32](box, 3))
		if r.sized = min(width, height) > 1; min(x, y) > -farthest && max(x, y, width, height) < farthest && min(width, height) > 0 {
			r.extents = image.Rect(x, y, x+width, y+height)
		}
	}, w.coordinates())
}

// coordinates avoids a warning that GTK 4 prints each time it is asked for the screen's.
func (m *mirror) coordinates() uint32 {
	if m.gtk4 {
		return inWindow
	}
	return onScreen
}

// readText never asks for the text of a password.
func (w *walk) readText(r *record) {
	if !r.due(ofText) || !r.Interfaces.Has(HasText) || (r.Role == RoleLabel && !w.gtk4 || r.Role == RoleTableCell) && r.Name != "" {
		return
	}
	w.get(r.path, "Text", "CharacterCount", func(a []any) {
		if r.Length, r.Text = max(int(arg[int32](a, 0)), 0), ""; r.Length == 0 || r.Role == RolePassword || w.bytes >= maxBytes {
			return
		}
		w.bytes += min(r.Length, maxText)
		shown := ""
		if w.gtk4 && !r.States.Has(MultiLine) && r.Role == RoleText {
			w.ask(r.path, "Text.GetStringAtOffset", func(a []any) { shown = arg[string](a, 0) }, int32(0), byLine)
		}
		w.ask(r.path, "Text.GetText", func(a []any) {
			text := arg[string](a, 0)
			if r.masked = masks(shown, text); r.masked {
				return
			} else if len(text) <= maxText && r.Length > maxText {
				r.Text = text + "…"
			} else {
				r.Text = clip(text, maxText)
			}
		}, int32(0), int32(min(r.Length, maxText)))
	})
}

// masks reports whether a field shows its text as a row of one sign. GTK 4 gives away the text of an
// entry that hides it, and does not call that a password, but it gives a line as it is drawn.
func masks(shown, text string) bool {
	sign, _ := utf8.DecodeRuneInString(shown)
	// The last character may be shown for a moment.
	return shown != "" && shown != text && !unicode.IsLetter(sign) && strings.Count(shown, string(sign)) >= utf8.RuneCountInString(shown)-1
}

// readValue does not wait for an event, since none tells of a new range.
func (w *walk) readValue(r *record) {
	if !r.Interfaces.Has(HasValue) {
		return
	}
	if w.gtk3 {
		w.add(r.path, properties+".GetAll", func(a []any) {
			all := dictionary[float64](a)
			r.Now, r.Min, r.Max = all["CurrentValue"], all["MinimumValue"], all["MaximumValue"]
		}, []any{prefix + "Value"})
		return
	}
	w.get(r.path, "Value", "CurrentValue", func(a []any) { r.Now = arg[float64](a, 0) })
	w.get(r.path, "Value", "MinimumValue", func(a []any) { r.Min = arg[float64](a, 0) })
	w.get(r.path, "Value", "MaximumValue", func(a []any) { r.Max = arg[float64](a, 0) })
}

func (w *walk) readDetails(r *record) {
	if r.Role == RoleFiller || r.Role == RoleSeparator {
		return
	}
	if !r.described {
		w.readDescription(r)
	}
	r.described = false
	w.get(r.path, "Accessible", "AccessibleId", func(a []any) { r.ID = clip(arg[string](a, 0), maxPath) })
	if r.Interfaces.Has(HasAction) && r.Role != RoleLabel {
		w.readActions(r)
	}
	if r.Role != RoleLabel && r.Role != RoleTableCell && r.Role != RoleMenuItem {
		w.readRelations(r)
	}
	// Chromium shows its page only once some attributes have been asked for.
	if r.depth == 1 || r.States.Has(Editable) || r.Role == RoleHeading {
		w.ask(r.path, "Accessible.GetAttributes", func(a []any) {
			attributes := dictionary[string](a)
			r.Placeholder = clip(cmp.Or(attributes["placeholder-text"], attributes["placeholder"]), maxName)
			level, _ := strconv.ParseUint(attributes["level"], 10, 8)
			r.Level = int(level)
		})
	}
	if r.Role == RoleLink && r.Interfaces.Has(HasHyperlink) {
		w.ask(r.path, "Hyperlink.GetURI", func(a []any) { r.URL = clip(arg[string](a, 0), maxName) }, int32(0))
	}
}

func (w *walk) readDescription(r *record) {
	w.get(r.path, "Accessible", "Description", func(a []any) { r.Description = clip(arg[string](a, 0), maxName) })
}

// readActions asks for each name, since GetActions gives translated ones.
func (w *walk) readActions(r *record) {
	w.get(r.path, "Action", "NActions", func(a []any) {
		actions := make([]string, min(max(arg[int32](a, 0), 0), maxActions))
		for i := range actions {
			w.ask(r.path, "Action.GetName", func(a []any) { actions[i] = strings.ToLower(clip(arg[string](a, 0), 64)) }, int32(i))
		}
		r.Actions = actions
	})
}

func (w *walk) readRelations(r *record) {
	w.ask(r.path, "Accessible.GetRelationSet", func(a []any) {
		r.label = ""
		for _, relation := range list[[]any](a, 0) {
			if targets := list[[]any](relation, 1); arg[uint32](relation, 0) == relationLabelledBy && len(targets) > 0 && usable(pathOf(targets[0])) {
				label := w.record(pathOf(targets[0]))
				r.label = label.path
				w.readName(label)
				return
			}
		}
	})
}

// readRow asks a table which row a child is in.
func (w *walk) readRow(r *record) {
	at := [2]int{r.index, r.parent.count}
	if r.rowAt == at {
		return
	}
	r.rowAt = at
	w.ask(r.parent.path, "Table.GetRowAtIndex", func(a []any) { r.Row = int(arg[int32](a, 0)) }, int32(r.index))
}
