package media

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A draft is a new file, whose end can be taken back.
type draft interface {
	io.Writer
	Truncate(size int64) error
}

// copyFragments copies an MP4 stream to its end, and calls added after each fragment. Whatever
// happens, it leaves only whole fragments, and never writes more than limit.
func copyFragments(to draft, from io.Reader, limit int64, added func()) (err error) {
	var written, whole int64
	defer func() { err = errors.Join(err, to.Truncate(whole)) }()
	for {
		// A box begins with its size, header included, and its type.
		var header [8]byte
		if _, err := io.ReadFull(from, header[:]); err != nil {
			return nil // The writer knows why it ended.
		}
		size, kind := int64(binary.BigEndian.Uint32(header[:])), string(header[4:])
		if size < int64(len(header)) {
			return fmt.Errorf("ffmpeg wrote a box %q of size %d", kind, size)
		}
		if written += size; written > limit {
			return fmt.Errorf("it reached max_size, which is %d bytes", limit)
		}
		if _, err = to.Write(header[:]); err == nil {
			_, err = io.CopyN(to, from, size-int64(len(header)))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if kind != "moof" { // which describes the samples of the next box
			whole = written
		}
		if kind == "mdat" {
			added()
		}
	}
}
