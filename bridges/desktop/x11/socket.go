package x11

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"

	"github.com/jezek/xgb"
)

const (
	packetSize   = 32
	replyCode    = 1
	genericEvent = 35
	// maxReply is far above the largest reply that is asked for, a strip of the screen.
	maxReply = 64 << 20
)

var wire = binary.LittleEndian

// socket stands between xgb and the server, to make up for two things that xgb lacks. It takes its cookie
// only from this process's environment, so socket writes the greeting in its place. And it would lose its
// place in the stream at an event longer than 32 bytes, so socket cuts those short.
type socket struct {
	net.Conn
	in     *bufio.Reader
	cookie []byte

	greeted, welcomed bool
	// left is what remains to be passed on of the current packet, and excess what is then dropped.
	left, excess int
}

func (s *socket) Write(p []byte) (int, error) {
	if s.greeted {
		return s.Conn.Write(p)
	}
	s.greeted = true
	method := cookieName
	if len(s.cookie) == 0 {
		method = ""
	}
	greeting := pack(byte('l'), byte(0), []uint16{11, 0, uint16(len(method)), uint16(len(s.cookie)), 0})
	_, err := s.Conn.Write(append(append(greeting, pack([]byte(method))...), pack(s.cookie)...))
	return len(p), err
}

func (s *socket) Read(p []byte) (int, error) {
	if s.left == 0 {
		if err := s.nextPacket(); err != nil {
			return 0, err
		}
	}
	n, err := s.in.Read(p[:min(len(p), s.left)])
	s.left -= n
	return n, err
}

func (s *socket) nextPacket() error {
	if _, err := s.in.Discard(s.excess); err != nil {
		return err
	}
	head, err := s.in.Peek(8)
	if err != nil {
		return err
	}
	s.left, s.excess = packetSize, 0
	words := wire.Uint32(head[4:])
	switch code := head[0] & 0x7f; {
	case !s.welcomed:
		s.welcomed, s.left = true, 8+4*int(wire.Uint16(head[6:]))
	case code != replyCode && code != genericEvent:
	case words > maxReply/4:
		return errors.New("the X server sent a packet that is too long")
	case code == replyCode:
		s.left += 4 * int(words)
	default:
		s.excess = 4 * int(words)
	}
	return nil
}

// pack writes fields of fixed size one after the other, and pads them to a whole number of words.
func pack(fields ...any) (packed []byte) {
	for _, field := range fields {
		packed, _ = binary.Append(packed, wire, field)
	}
	return append(packed, make([]byte, xgb.Pad(len(packed))-len(packed))...)
}

// rawEvent and rawError come from an extension.
type (
	rawEvent []byte
	rawError []byte
)

func (e rawEvent) Bytes() []byte      { return e }
func (e rawEvent) String() string     { return "an event of an extension" }
func (e rawError) SequenceId() uint16 { return wire.Uint16(e[2:]) } //nolint:revive // xgb's name
func (e rawError) BadId() uint32      { return wire.Uint32(e[4:]) } //nolint:revive // xgb's name
func (e rawError) Error() string      { return "an extension of the X server refused a request" }

var prepared sync.Once

// prepareLibrary fills xgb's global tables before the first connection. The Init functions of its
// extensions are never called, since they write to those tables while other connections read them.
func prepareLibrary() {
	xgb.Logger.SetOutput(io.Discard)
	for code := range 256 {
		if xgb.NewEventFuncs[code] == nil || code == genericEvent {
			xgb.NewEventFuncs[code] = func(packet []byte) xgb.Event { return rawEvent(packet) }
		}
		if xgb.NewErrorFuncs[code] == nil {
			xgb.NewErrorFuncs[code] = func(packet []byte) xgb.Error { return rawError(packet) }
		}
	}
}
