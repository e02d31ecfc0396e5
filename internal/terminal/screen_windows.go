package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableSequences makes the console obey escape sequences, which the old console host does only when asked.
func enableSequences() (undo func()) {
	console, mode := windows.Handle(os.Stdout.Fd()), uint32(0)
	if windows.GetConsoleMode(console, &mode) != nil {
		return func() {}
	}
	_ = windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) // Windows 10 and later can
	return func() { _ = windows.SetConsoleMode(console, mode) }
}
