package cdp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// OverPipes talks to a browser that was started with --remote-debugging-pipe.
// The connection closes both pipes when it ends.
func OverPipes(from io.ReadCloser, to io.WriteCloser) *Conn {
	return open(&pipes{from: from, to: to, in: bufio.NewReaderSize(from, 256<<10), out: bufio.NewWriterSize(to, 16<<10)})
}

// pipes carries messages that each end in a zero byte.
type pipes struct {
	from, to io.Closer
	in       *bufio.Reader
	out      *bufio.Writer
}

func (p *pipes) read() (message []byte, whole bool, err error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := p.in.ReadSlice(0)
		size += len(part)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			if size <= maxMessage {
				parts = append(parts, bytes.Clone(part))
			}
		case err != nil:
			return nil, false, err
		case size-1 > maxMessage:
			return parts[0], false, nil
		default:
			return bytes.Join(append(parts, part[:len(part)-1]), nil), true, nil
		}
	}
}

func (p *pipes) write(messages [][]byte) error {
	for _, message := range messages {
		// Flush reports the first error.
		_, _ = p.out.Write(message)
		_ = p.out.WriteByte(0)
	}
	return p.out.Flush()
}

func (p *pipes) close() {
	_ = p.to.Close()
	_ = p.from.Close()
}
