package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// File is a recording, as it was when it was opened. It is safe for concurrent use.
type File struct {
	// Summary comes of reading all of it once.
	Summary *Summary

	data  io.ReaderAt
	size  int64
	close func() error
}

// Open reads a recording through. One that is cut short or damaged opens too, and has gaps that say so.
func Open(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var f *File
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		f, err = load(file, size)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.close = file.Close
	return f, nil
}

// Close releases the file.
func (f *File) Close() { _ = f.close() } // it was only read

func load(data io.ReaderAt, size int64) (*File, error) {
	first := make([]byte, min(size, preambleSize))
	if _, err := io.ReadFull(io.NewSectionReader(data, 0, size), first); err != nil {
		return nil, err
	}
	if err := checkPreamble(first); err != nil {
		return nil, err
	}
	f := &File{Summary: newSummary(), data: data, size: size}
	for e, err := range f.Entries(nil) {
		if err != nil {
			return nil, err
		}
		f.Summary.add(e)
	}
	return f, nil
}

func checkPreamble(first []byte) error {
	if n := min(len(first), len(magic)); string(first[:n]) != magic[:n] {
		return errors.New("it is not a recording of `agentkit record`, or its first 8 bytes are damaged")
	}
	if len(first) < preambleSize {
		return nil
	}
	switch version := le.Uint32(first[len(magic):]); {
	case !bytes.Equal(first, preamble(version)):
		return errors.New("the file is damaged in the 8 bytes from byte 8, which give its version")
	case version != Version:
		return fmt.Errorf("the recording is of version %d, and this build reads version %d; upgrade agentkit", version, Version)
	}
	return nil
}

// Entries yields the recording in order. Of the entries that have a source, it yields
// those that wanted accepts, or all if that is nil. Its errors are the disk's.
func (f *File) Entries(wanted func(source string) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r := &reader{File: f, wanted: wanted, in: bufio.NewReaderSize(nil, headerSize+maxSource)}
		r.seek(min(preambleSize, f.size))
		for r.offset < f.size || !r.closed {
			e, ok, err := r.next()
			if err != nil {
				yield(Entry{}, fmt.Errorf("read the recording at byte %d: %w", r.offset, err))
				return
			}
			if ok && !yield(e, nil) {
				return
			}
		}
	}
}

type reader struct {
	*File
	wanted func(string) bool
	in     *bufio.Reader
	offset int64
	at     time.Duration
	// closed is set once the end, or the lack of one, has been yielded.
	closed bool
}

func (r *reader) seek(offset int64) {
	if ahead := offset - r.offset; ahead > 0 && ahead <= int64(r.in.Buffered()) {
		_, _ = r.in.Discard(int(ahead)) // it is in the buffer
	} else {
		r.in.Reset(io.NewSectionReader(r.data, offset, r.size-offset))
	}
	r.offset = offset
}

// next moves on by one record, or over what is none. It is not ok for a record that is skipped.
func (r *reader) next() (_ Entry, ok bool, _ error) {
	from := r.offset
	if r.closed {
		r.seek(r.size)
		return r.damage(from), true, nil
	}
	h, found, err := r.find()
	switch {
	case err != nil:
		return Entry{}, false, err
	case r.offset > from:
		return r.damage(from), true, nil
	case !found || h.size() > r.size-from:
		r.seek(r.size)
		r.closed = true
		return Entry{At: r.at, Gap: &Gap{Reason: Cut, Offset: from}}, true, nil
	}
	head, err := r.in.Peek(headerSize + h.source)
	if err != nil {
		return Entry{}, false, err
	}
	source := string(head[headerSize:])
	if source != "" && r.wanted != nil && !r.wanted(source) {
		r.seek(from + h.size())
		return Entry{}, false, nil
	}
	_, _ = r.in.Discard(len(head))                                       // it is in the buffer
	details, payload := make([]byte, h.details), make([]byte, h.payload) // apart, so that Arrow data is aligned
	for _, part := range [][]byte{details, payload} {
		if _, err := io.ReadFull(r.in, part); err != nil {
			return Entry{}, false, err
		}
	}
	r.offset += h.size()
	if checksum([]byte(source), details, payload) != h.sum {
		return r.damage(from), true, nil
	}
	e := Entry{At: max(r.at, h.at), Source: source}
	known, err := e.fill(h.kind, details, payload)
	if err != nil {
		return r.damage(from), true, nil
	}
	r.at, r.closed = e.At, e.End != nil
	return e, known, nil
}

// find moves to the next sound header or, if there is none, to the end. It stays where too little is left for one.
func (r *reader) find() (h header, found bool, _ error) {
	if r.size-r.offset < headerSize {
		return h, false, nil
	}
	for ; r.size-r.offset >= headerSize; r.seek(r.offset + 1) {
		data, err := r.in.Peek(headerSize)
		if err != nil {
			return h, false, err
		}
		if h, found = decodeHeader(data, r.offset); found {
			return h, true, nil
		}
	}
	r.seek(r.size)
	return h, false, nil
}

func (r *reader) damage(from int64) Entry {
	return Entry{At: r.at, Gap: &Gap{Reason: Damaged, Offset: from, Size: r.offset - from}}
}

func (e *Entry) fill(kind byte, details, payload []byte) (known bool, err error) {
	if e.Source == "" && (kind == kindOutput || kind == kindMessage) {
		return false, errors.New("it has no source")
	}
	switch kind {
	case kindOutput:
	case kindMessage:
		e.Message = new(pb.Envelope)
		err = proto.Unmarshal(details, e.Message)
		e.Message.Payload = payload
	case kindStart:
		e.Start, err = decode[Start](details)
	case kindGap:
		e.Gap, err = decode[Gap](details)
	case kindDrops:
		e.Drops, err = decode[Drops](details)
	case kindEnd:
		e.End, err = decode[End](details)
	default:
		return false, nil
	}
	return true, err
}

func decode[T any](details []byte) (*T, error) {
	v := new(T)
	return v, json.Unmarshal(details, v)
}
