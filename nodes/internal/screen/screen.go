// Package screen holds the actions that every screen offers, written once over
// the [Screen] interface. Package screentest checks that a screen behaves.
package screen

import (
	"context"

	"agentkit/bridges/uitree"
)

// Screen is a browser, a phone or a desktop.
//
// A method that fails with a [uitree.Refusal] has done nothing. Look and Watch may
// be called beside any other method, and the rest are called one at a time.
type Screen interface {
	// Look returns what is on the screen now.
	Look(ctx context.Context) (*uitree.Tree, error)
	// Watch returns a channel that, until ctx ends, gets a value soon after the
	// screen may have changed. It can miss a change, so a watcher also looks now and then.
	Watch(ctx context.Context) <-chan struct{}
	// Screenshot pictures what is in view.
	Screenshot(ctx context.Context) (uitree.Picture, error)

	// Aim brings an element into view, and finds a point at which it takes the pointer.
	// The spot's ID may be that of a control inside it.
	Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error)
	// At finds the element of the latest Look that takes the pointer at a point.
	At(ctx context.Context, at uitree.Point) (uitree.Spot, error)

	Click(ctx context.Context, at uitree.Spot, how uitree.Tap) error
	// Type gives a field the keyboard and replaces its text, or adds to it.
	Type(ctx context.Context, field uitree.ID, text string, add bool) error
	// Held reads back what a field holds, even a password.
	Held(ctx context.Context, field uitree.ID) (string, error)
	// Focus gives an element the keyboard, without a click.
	Focus(ctx context.Context, id uitree.ID) error
	// Press sends a key to the element that has the keyboard, and refuses if that is
	// no longer focus, which is the Focus of a Look.
	Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error
	// Choose selects options of a list that has [uitree.SetValue].
	Choose(ctx context.Context, list uitree.ID, options []uitree.ID) error
	// Scroll moves the content of a node that has a [uitree.Scroll] by some pixels.
	// An area that is Unmeasured is never asked for more than its own size.
	Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error
	Drag(ctx context.Context, from, to uitree.Spot) error
	Back(ctx context.Context) error

	// Settle waits for what the gestures since the last Settle have set off, for as
	// long as the screen thinks right and ctx allows. It returns what a Look would not
	// show, such as a download, and what it gave up waiting for, or "".
	Settle(ctx context.Context) (notes []string, pending string, err error)
}

// Crowded is a screen on which a soft keyboard may hide elements, or push them out of the tree.
type Crowded interface {
	// MakeRoom closes the keyboard, and reports whether one was open.
	MakeRoom(ctx context.Context) (bool, error)
}

// Blurred is a screen whose Held cannot always give a field's own text.
type Blurred interface {
	// Excuse is asked about a field that showed before, had text typed or added, and shows
	// after. If that is how this screen shows success, it returns what the field must
	// hold, and a note on what could not be checked.
	Excuse(field uitree.ID, before, text string, add bool, after string) (value, note string, ok bool)
}

// Versatile is a screen that has more than one way to make a gesture.
type Versatile interface {
	// Method says how the gestures since it was last called were made: "input" if any took
	// real pointer or key events, else "action", or "" if there were none.
	Method() string
}

// Typist is a screen that can type where its tree has no field.
type Typist interface {
	// TypeKeys is like Press, for a text of one line.
	TypeKeys(ctx context.Context, focus uitree.ID, text string) error
}

// Outlined is a screen that knows which window is in front even while Look fails.
type Outlined interface {
	// Outline returns that window as an empty tree, which counts as the latest Look for At and the pointer.
	Outline(ctx context.Context) (*uitree.Tree, error)
}

// Shared is a screen that shows the programs of this machine.
type Shared interface {
	// Executable returns the path of the file that an element's program runs, or "". It must not be the program's own word.
	Executable(id uitree.ID) string
}

// Midway marks an error that cut short a gesture which Aim, Focus or MakeRoom had to
// make. Any other error from those is taken to mean that nothing was done.
type Midway interface {
	error
	Midway()
}

// Styled is a screen whose elements can also be found by CSS selectors.
type Styled interface {
	// Query returns the elements that a selector matches. One that had no node of its
	// own has one from the next Look on.
	Query(ctx context.Context, css string) ([]uitree.ID, error)
}
