package adb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	// maxRequest is what the four hex digits before a request can count.
	maxRequest = 0xffff
	// maxMessage bounds the text of the server's or a phone's that an error repeats.
	maxMessage = 1024
)

// conn is one connection to the server. It serves one request of the server's own, or
// is switched to a phone and then carries one of the phone's services.
type conn struct {
	net.Conn
	unfollow func() bool
}

// failure is the server's answer FAIL, with its reason.
type failure string

func (f failure) Error() string { return "adb: " + printable(string(f)) }

func isFailure(err error) bool {
	_, ok := errors.AsType[failure](err)
	return ok
}

// follow closes the connection at the end of ctx, and no longer at the end of an earlier one.
// It reports whether the connection is still open.
func (c *conn) follow(ctx context.Context) bool {
	open := c.unfollow == nil || c.unfollow()
	c.unfollow = context.AfterFunc(ctx, c.reset)
	return open
}

func (c *conn) hangUp() {
	c.unfollow()
	c.reset()
}

// reset discards what is unsent. An orderly close would queue behind input that a command never reads.
func (c *conn) reset() {
	if socket, ok := c.Conn.(*net.TCPConn); ok {
		_ = socket.SetLinger(0)
	}
	_ = c.Close()
}

// awaitClose lets the server close first, as it does after an answer of its own. The adb program
// waits too, and adb 29 has been seen to abort while it closed a socket.
func (c *conn) awaitClose() {
	_ = c.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = c.Read(make([]byte, 1))
}

// request sends a request and reads its verdict. Requests cannot be sent ahead: the
// server takes all that it has received for one.
func (c *conn) request(text string) error {
	if len(text) > maxRequest {
		return fmt.Errorf("a request of %d bytes is above adb's limit of %d", len(text), maxRequest)
	}
	if _, err := c.Write(fmt.Appendf(nil, "%04x%s", len(text), text)); err != nil {
		return err
	}
	var verdict [4]byte
	if err := fill(c, verdict[:]); err != nil {
		return err
	}
	switch string(verdict[:]) {
	case "OKAY":
		return nil
	case "FAIL":
		return c.reason()
	}
	return foreign(verdict[:])
}

// text reads the answer after an OKAY. When pairing fails, adb 34 sends a FAIL in its place.
func (c *conn) text() (string, error) {
	var digits [4]byte
	if err := fill(c, digits[:]); err != nil {
		return "", err
	}
	if string(digits[:]) == "FAIL" {
		return "", c.reason()
	}
	return c.counted(digits)
}

// reason reads what follows a FAIL.
func (c *conn) reason() error {
	var digits [4]byte
	if err := fill(c, digits[:]); err != nil {
		return err
	}
	text, err := c.counted(digits)
	if err != nil {
		return err
	}
	return failure(text)
}

// counted reads as many bytes as four hex digits say.
func (c *conn) counted(digits [4]byte) (string, error) {
	size, err := strconv.ParseUint(string(digits[:]), 16, 16)
	if err != nil {
		return "", foreign(digits[:])
	}
	text := make([]byte, size)
	err = fill(c, text)
	return string(text), err
}

func foreign(answer []byte) error {
	return fmt.Errorf("the answer %q is not in adb's protocol; does another program have the port?", answer)
}

// cutOff is a connection's end, or its failure, before an answer was whole.
type cutOff struct{}

func (cutOff) Error() string { return "the connection was lost" }

func fill(r io.Reader, buffer []byte) error {
	if _, err := io.ReadFull(r, buffer); err != nil {
		return cutOff{}
	}
	return nil
}

// relay passes size bytes on as they arrive. The size is the phone's word, so nothing is allocated by it.
func relay(to io.Writer, from io.Reader, size uint32, buffer []byte) error {
	for size > 0 {
		n, err := from.Read(buffer[:min(size, uint32(len(buffer)))])
		if size -= uint32(n); n > 0 && to != nil {
			if _, err := to.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if err != nil && size > 0 {
			return cutOff{}
		}
	}
	return nil
}

// printable makes foreign text one short line that is safe on a terminal.
func printable(text string) string {
	words := strings.FieldsFunc(text[:min(len(text), maxMessage)], func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.ToValidUTF8(strings.Join(words, " "), "?")
}
