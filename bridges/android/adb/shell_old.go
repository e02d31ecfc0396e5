package adb

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"

	"agentkit/bridges/android/link"
)

// maxOldService bounds a request to a phone before Android 7, whose packets hold 4,096 bytes with a closing NUL.
const maxOldService = 4095

// runOld uses the exec service, which is one bare stream: it has no status and no end
// of input. So the status is printed after a random mark, and input goes through a file.
func (l *Link) runOld(ctx context.Context, c *conn, command link.Command) (int, error) {
	mark := "@" + rand.Text()
	input, tidy := "/dev/null", ""
	if command.Stdin != nil {
		input = "/data/local/tmp/agentkit-" + rand.Text()
		tidy = "rm " + input + "; "
	}
	// In a subshell, neither exit nor a syntax error keeps the status from being printed.
	service := fmt.Sprintf("exec:(%s%s) <%s 2>&1; echo %s$?", tidy, link.Quote("eval", notAnOption(command.Line)), input, mark)
	if over := len(service) - maxOldService; over > 0 {
		return 0, &link.Rejected{Message: fmt.Sprintf("the command is %d bytes too long for the phone %s: before Android 7 the limit is about 4,000", over, l.name())}
	}
	if command.Stdin != nil {
		if err := l.Push(ctx, input, 0o600, command.Stdin); err != nil {
			return 0, err
		}
	}
	if err := c.request(service); err != nil {
		return 0, l.lost(ctx, err)
	}
	status, err := readMarked(c, command.Stdout, []byte(mark))
	if err != nil {
		return 0, l.lost(ctx, err)
	}
	return status, nil
}

// readMarked passes output on up to the mark, holding back only what may be its start, and returns the number after it.
func readMarked(phone io.Reader, stdout io.Writer, mark []byte) (int, error) {
	buffer := make([]byte, chunk)
	for held := 0; ; {
		n, readErr := phone.Read(buffer[held:])
		data := buffer[:held+n]
		end := markStart(data, mark)
		if end > 0 && stdout != nil {
			if _, err := stdout.Write(data[:end]); err != nil {
				return 0, err
			}
		}
		held = copy(buffer, data[end:])
		if rest, marked := bytes.CutPrefix(buffer[:held], mark); marked {
			if digits, _, whole := bytes.Cut(rest, []byte("\n")); whole || len(rest) > len("255") {
				status, err := strconv.ParseUint(string(digits), 10, 16)
				if err != nil || !whole {
					return 0, errors.New("the phone's shell printed no exit status")
				}
				return int(status), nil
			}
		}
		if readErr != nil {
			return 0, cutOff{}
		}
	}
}

// markStart returns where the mark starts, whole or cut short by the end of data, or else len(data).
func markStart(data, mark []byte) int {
	if at := bytes.Index(data, mark); at >= 0 {
		return at
	}
	at := max(0, len(data)-len(mark))
	for !bytes.HasPrefix(mark, data[at:]) {
		at++
	}
	return at
}
