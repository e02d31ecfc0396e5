package link

import (
	"fmt"
	"strings"
)

const (
	// MaxLine bounds a command's line, in bytes. A request to the adb server holds no more than 65,535.
	MaxLine = 65000
	// MaxPath bounds the path of a file, in bytes. adb's file service takes 1,024, with the mode.
	MaxPath = 1000
)

// CheckLine returns a [Rejected] for a line that no Link sends.
func CheckLine(line string) error { return check("the command", line, MaxLine) }

// CheckPath returns a [Rejected] for a path that no Link sends.
func CheckPath(path string) error { return check("the path on the phone", path, MaxPath) }

// CheckPort returns a [Rejected] for a number that is no TCP port.
func CheckPort(port int) error {
	if port < 1 || port > 65535 {
		return &Rejected{fmt.Sprintf("%d is not a port: use 1 to 65535", port)}
	}
	return nil
}

func check(what, text string, limit int) error {
	switch {
	case text == "":
		return &Rejected{what + " is empty"}
	case len(text) > limit:
		return &Rejected{fmt.Sprintf("%s is %d bytes long, and the limit is %d", what, len(text), limit)}
	case strings.ContainsRune(text, 0):
		return &Rejected{what + " holds a NUL, at which the phone would cut it short"}
	}
	return nil
}
