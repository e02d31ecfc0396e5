// Package screentest is the conformance suite of the screens. It runs a node kind
// against a small app, which each platform implements as described here.
//
// The app opens on its first screen. All but the rows of the long list fit in a view of
// 800 by 600. Where an event is given, the app reports it to [App.Events], in order.
//
//	heading "First"
//	text field "Name"            Enter in it presses Save
//	password field "Password"
//	text field "Code"            keeps only the first 4 characters
//	text field "Serial"          read-only, holds "S-1"
//	checkbox "Remember"          not checked
//	drop-down "Colour"           options "Red" (selected), "Green" and "7"
//	button "Save"                event "save NAME/PASSWORD/REMEMBER/COLOUR", such as "save Ann/x/true/Red",
//	                             and the text "Saved" appears
//	button "Locked"              disabled; event "locked"
//	button "Idle"                event "idle", and nothing to see
//	list of two items            the texts "Alice" and "Bob", each with a button "Edit":
//	                             events "edit Alice" and "edit Bob"
//	button "Load"                a second or so later, a button "Late" appears: event "late"
//	button "Vanish"              event "vanish", and it is removed
//	button "Under"               event "under"
//	button "Cover"               puts a note "Curtain" over Under, and over nothing else
//	button "Lift"                a second or so later, removes the curtain
//	scroll area "Rows"           buttons "Row 1" to "Row 60", fewer than 10 in view: events "row 1" and so on
//	texts "Card" and "Tray"      dragging the first to the second gives the event "drop"
//	text field "Amount"          Enter in it presses Pay now
//	button "Pay now"             event "pay"
//	button "保存 🙂"              event "chinese"
//	link or button "Next"        opens the second screen
//
// The second screen has only the heading "Second". Going back shows the first again.
package screentest
