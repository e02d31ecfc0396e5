package atspi

import (
	"context"
	"time"
)

// maxNews is how many objects the events since a read may name. After more, all is read again.
const maxNews = 2 * maxObjects

// maxEvent is the size of the largest event whose values are decoded. It is enough to know what a larger one is about.
const maxEvent = 4 << 10

// aspect is a set of the things about an object that are read together.
type aspect uint8

const (
	ofStates aspect = 1 << iota
	ofName
	ofChildren
	ofText
	// ofKind is the role and the interfaces, and ofDetails what else seldom changes, such as the description and the actions.
	ofKind
	ofDetails
	// removed says that the object has gone, and that any at its path is another.
	removed

	everything = removed - 1
)

// news is what events have said since the last read began.
type news struct {
	of map[string]aspect
	// ofAll is what may have changed in any object.
	ofAll aspect
}

func (n *news) add(path string, what aspect) {
	if n.of == nil {
		n.of = map[string]aspect{}
	}
	if _, known := n.of[path]; known || len(n.of) < maxNews && len(path) <= maxPath {
		n.of[path] |= what
	} else {
		n.ofAll = everything
	}
}

// subscribe asks for the events. Programs send only those that somebody has registered for.
func (b *Bus) subscribe(ctx context.Context) error {
	var calls []*call
	for _, iface := range []string{"Event.Object", "Event.Window", "Event.Document", "Cache"} {
		rule := "type='signal',interface='" + prefix + iface + "'"
		if iface == "Cache" {
			rule += ",member='RemoveAccessible'"
		}
		calls = append(calls, &call{to: daemonName, path: daemonPath, method: daemonName + ".AddMatch", args: []any{rule}})
	}
	for _, event := range []string{
		"object:state-changed", "object:property-change", "object:children-changed", "object:text-changed", "object:selection-changed",
		"object:visible-data-changed", "object:model-changed", "object:row-inserted", "object:row-deleted", "object:row-reordered",
		"object:column-inserted", "object:column-deleted", "object:column-reordered", "object:active-descendant-changed",
		"window:", "document:load-complete",
	} {
		calls = append(calls, &call{to: registryName, path: "/org/a11y/atspi/registry", method: registryName + ".RegisterEvent", args: []any{event}})
	}
	if err := b.conn.do(ctx, calls, nil); err != nil {
		return err
	}
	for _, one := range calls {
		if err := one.answer.failure(); err != nil {
			return err
		}
	}
	return nil
}

// note takes from an event only what to read again, and never a value, so the order of events does not matter.
func (p *Program) note(m *message) {
	var values []any
	if len(m.raw) <= maxEvent {
		values = m.values()
	}
	path, detail := m.path, arg[string](values, 0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.told = time.Now()
	switch m.member {
	case "RemoveAccessible":
		p.news.add(pathOf(arg[[]any](values, 0)), removed)
	case "StateChanged":
		// An object that is disabled or hidden takes those in it along, and they send nothing.
		if p.news.ofAll |= ofStates; detail == "defunct" && arg[int32](values, 1) != 0 {
			p.news.add(path, removed)
		}
	case "ChildrenChanged":
		if p.news.add(path, ofChildren); detail == "remove" || detail == "remove/system" {
			p.news.add(pathOf(arg[[]any](values, 3)), removed)
		}
	case "TextChanged":
		p.news.add(path, ofText|ofName)
	case "PropertyChange":
		if detail == "accessible-value" {
			p.news.add(path, ofText)
		} else {
			p.news.add(path, everything)
		}
	case "BoundsChanged", "TextCaretMoved", "TextSelectionChanged":
	default:
		p.news.ofAll |= ofStates
		p.news.add(path, everything)
	}
}

// pathOf returns the path of a reference to an object.
func pathOf(ref []any) string { return arg[string](ref, 1) }

// LastEvent returns when the program last told of a change.
func (p *Program) LastEvent() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.told
}

// Touch has the next read ask for all of an object again, whatever events come.
func (o *Object) Touch() {
	o.Program.mu.Lock()
	defer o.Program.mu.Unlock()
	o.Program.news.add(o.Path, everything)
}
