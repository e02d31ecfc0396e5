package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	maxEventBytes  = 8 << 20
	maxStreamBytes = 128 << 20
)

// receive reads an answer into d, and calls progress whenever the model has produced
// more; keep-alives do not count. It tells a stream from plain JSON by the first
// byte, because servers ignore "stream" and mislabel both.
func receive(body io.Reader, f format, d *draft, progress func()) error {
	limited := &io.LimitedReader{R: body, N: maxStreamBytes}
	in := bufio.NewReader(limited)
	first, err := firstByte(in)
	if err != nil {
		return err
	}
	read := f.reader(d)
	take := func(data []byte) error {
		before := d.size
		if err := read(data); err != nil {
			if _, ok := errors.AsType[*refusal](err); ok {
				return err
			}
			return fmt.Errorf("the answer is unreadable: %w", err)
		}
		if d.size > before {
			progress()
		}
		if err := d.checkSize(); err != nil {
			return err
		}
		return nil
	}
	switch first {
	case '<':
		return finalFailure(BadRequest, "the answer is a web page, and not a model's; check base_url")
	case '{', '[':
		limited.N = maxEventBytes
		err = readPlain(in, take)
		if err == nil && !d.whole {
			err = errors.New("the answer holds no complete reply")
		}
	default:
		err = readEvents(in, d, take)
	}
	if err != nil && limited.N <= 0 || errors.Is(err, bufio.ErrTooLong) {
		return finalFailure(Cut, "the answer is over the limit of %d MiB in one piece, or %d MiB in all", maxEventBytes>>20, maxStreamBytes>>20)
	}
	return err
}

// firstByte skips white space and a byte order mark, and leaves the next byte unread.
func firstByte(in *bufio.Reader) (byte, error) {
	for {
		r, _, err := in.ReadRune()
		if err != nil {
			return 0, err
		}
		if r > ' ' && r != '\uFEFF' {
			return byte(min(r, 0xff)), in.UnreadRune()
		}
	}
}

// readPlain reads one JSON answer, or a list of the pieces of one.
func readPlain(in io.Reader, take func([]byte) error) error {
	var whole json.RawMessage
	if err := json.NewDecoder(in).Decode(&whole); err != nil {
		return err
	}
	var pieces []json.RawMessage
	if json.Unmarshal(whole, &pieces) != nil {
		return take(whole)
	}
	for _, piece := range pieces {
		if err := take(piece); err != nil {
			return err
		}
	}
	return nil
}

// readEvents reads server-sent events. Their names are not needed: every format
// repeats them in the data.
func readEvents(in io.Reader, d *draft, take func([]byte) error) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxEventBytes)
	var data []byte
	for !d.ended && lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch {
		case string(field) == "data":
			if data = append(append(data, value...), '\n'); len(data) > maxEventBytes {
				return bufio.ErrTooLong
			}
		case string(field) == "error": // older versions of llama.cpp
			return refusalOf(0, value)
		case bytes.HasPrefix(field, []byte("{")): // Gemini ends a failed stream with bare JSON
			return bareError(lines)
		case len(lines.Bytes()) == 0:
			if event := bytes.TrimSpace(data); len(event) > 0 {
				if err := take(event); err != nil {
					return err
				}
			}
			data = data[:0]
		}
	}
	// Not every server ends its last event with a blank line.
	if data = bytes.TrimSpace(data); json.Valid(data) || string(data) == openAIDone {
		if err := take(data); err != nil {
			return err
		}
	}
	if d.whole {
		return nil // at worst the usage is lost
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return io.ErrUnexpectedEOF
}

// bareError reads the rest of a stream, from the current line on, as an error.
func bareError(lines *bufio.Scanner) *refusal {
	body := bytes.Clone(lines.Bytes())
	for len(body) < maxRefusalBytes && lines.Scan() {
		body = append(body, lines.Bytes()...)
	}
	return refusalOf(0, body)
}
