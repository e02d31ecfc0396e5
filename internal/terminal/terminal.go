// Package terminal reads the owner's answers, and the Esc key, from standard input.
package terminal

// Input is what the user did.
type Input struct {
	// Line is a whole line, if Entered.
	Line            string
	Entered, Escape bool
}
