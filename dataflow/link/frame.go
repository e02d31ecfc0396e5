package link

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const frameHeader = 4

// ErrTooLarge is the cause of an error about a frame that is over its limit.
var ErrTooLarge = errors.New("the message is too large")

// WriteFrame sends a value as JSON of at most limit bytes, after its length. It makes one
// call of Write, or none if the value is too large.
func WriteFrame(w io.Writer, value any, limit int) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if len(body) > limit {
		return tooLarge(int64(len(body)), limit)
	}
	frame := binary.BigEndian.AppendUint32(make([]byte, 0, frameHeader+len(body)), uint32(len(body)))
	_, err = w.Write(append(frame, body...))
	return err
}

// ReadFrame reads what [WriteFrame] sent, and nothing beyond it. It returns [io.EOF]
// only between frames, and ignores fields that value does not have.
func ReadFrame(r io.Reader, value any, limit int) error {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > int64(limit) {
		return tooLarge(size, limit)
	}
	// The buffer grows with what arrives, not with what was announced.
	body := bytes.NewBuffer(make([]byte, 0, min(size, 64<<10)+bytes.MinRead))
	if _, err := io.CopyN(body, r, size); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	return json.Unmarshal(body.Bytes(), value)
}

func tooLarge(size int64, limit int) error {
	return fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrTooLarge, size, limit)
}
