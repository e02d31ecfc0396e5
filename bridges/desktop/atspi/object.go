package atspi

import (
	"context"
	"image"
	"iter"

	"github.com/godbus/dbus/v5"
)

// Object is one of a program's objects, as one read found it. It never changes.
type Object struct {
	Program *Program
	Path    string
	// Key is the same in every read, and no other object of the program ever has it, even at the same path.
	Key uint64
	Facts
	// Extents is where the program says that it is: in its own pixels, and for GTK 4 from the
	// corner of its window. It is empty for an object that is not laid out.
	Extents image.Rectangle

	// Parent is nil for a window.
	Parent *Object
	// Children leaves out what is hidden, but for the options of a combo box.
	Children []*Object
	// Skipped is how many of very many children were left out, being out of view.
	Skipped int
	// Unread is set if some of what is in it could not be read.
	Unread bool
}

// Facts is what a program says of an object.
type Facts struct {
	Role       Role
	States     States
	Interfaces Interfaces

	Name, Description string
	// ID is the one that the program's author gave.
	ID string
	// Text is empty for a password, and Length is its number of characters.
	Text        string
	Length      int
	Placeholder string
	// Label is the name of the object that it is labelled by.
	Label string
	URL   string
	// Level is that of a heading, and Row that of a table's cell. Headers are in row -1.
	Level, Row int
	// Min, Max and Now are set with [HasValue].
	Min, Max, Now float64
	// Chosen is the Path of a combo box's selected option, if it tells that.
	Chosen string
	// Actions has the names of its actions by their index, in lower case.
	Actions []string
}

// All yields an object and all below it, parents first.
func (o *Object) All() iter.Seq[*Object] {
	return func(yield func(*Object) bool) { o.each(yield) }
}

func (o *Object) each(yield func(*Object) bool) bool {
	if !yield(o) {
		return false
	}
	for _, child := range o.Children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}

// Reply is the values that a method returned.
type Reply []any

// Store copies the values to pointers, as [dbus.Store] does.
func (r Reply) Store(into ...any) error { return dbus.Store(r, into...) }

// Call calls a method such as "Action.DoAction" on the object. See [Program.Call].
func (o *Object) Call(ctx context.Context, method string, args ...any) (Reply, error) {
	return o.Program.Call(ctx, o.Path, prefix+method, args...)
}

// Get stores a property such as "Value", "CurrentValue".
func (o *Object) Get(ctx context.Context, iface, name string, into any) error {
	reply, err := o.Program.Call(ctx, o.Path, properties+".Get", prefix+iface, name)
	if err != nil {
		return err
	}
	return reply.Store(into)
}

// Set sets a property.
func (o *Object) Set(ctx context.Context, iface, name string, value any) error {
	_, err := o.Program.Call(ctx, o.Path, properties+".Set", prefix+iface, name, dbus.MakeVariant(value))
	return err
}
