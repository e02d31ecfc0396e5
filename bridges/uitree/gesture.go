package uitree

// Spot is a point at which an element was found to take the pointer.
type Spot struct {
	Point
	// ID is that element. A gesture is refused if it would reach another.
	ID ID
	// Exact is set where the caller chose the point, so that no action of the element's own may stand in for the pointer.
	Exact bool
}

// Tap says how to click.
type Tap struct {
	// Button is "left", "right" or "middle".
	Button string
	// Count is 1, or 2 for a double click.
	Count int
}

// Chord is one key, pressed while some modifiers are held.
type Chord struct {
	// Key is one character, or a name from the UI Events standard such as "Enter" or "ArrowDown".
	// The space bar is " ".
	Key                       string
	Control, Alt, Shift, Meta bool
}

// Picture is a screenshot.
type Picture struct {
	MIME          string
	Data          []byte
	Width, Height int
}
