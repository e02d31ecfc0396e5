// Package terminal reads the owner's answers and the Esc key, and draws views that fill the screen.
package terminal

// Input is what the user did.
type Input struct {
	// Line is a whole line, if Entered.
	Line            string
	Entered, Escape bool
}
