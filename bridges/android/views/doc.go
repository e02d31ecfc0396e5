// Package views turns what Android says of its screen into a [uitree.Tree].
//
// [ParseDump] reads the XML of `uiautomator dump`, and [ParsePortal] the JSON of the
// Droidrun Portal. Both give [View] values. A [Tracker] maps those to the common roles,
// gives them ids, and works out where each takes a touch.
//
// Android reports only what is in view, and no identity for it. So a Tracker goes by what
// an element says and what is around it, and in doubt gives a new id. It cannot notice a
// change that leaves the screen looking the same, such as one row of a long list of
// identical rows being removed.
//
// A dump or a reply holds at most 32 MiB and 50,000 views, nested at most 250 deep. At
// most 5,000 of them may be in view.
package views
