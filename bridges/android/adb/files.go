package adb

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"agentkit/bridges/android/link"
)

// The file service's messages: four letters and a little-endian number of 32 bits, most often the length of what follows.
const (
	syncHeader  = 8
	maxSyncData = 64 << 10
	regularFile = 0o100000
)

// Push writes a file. A phone deletes one whose transfer breaks off. It also
// gives the owner's permissions to the group and to others.
func (l *Link) Push(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error {
	c, err := l.openFiles(ctx, path)
	if err != nil {
		return err
	}
	defer c.hangUp()
	if err := sendFile(c, fmt.Sprintf("%s,%d", path, regularFile|mode.Perm()), content); err != nil {
		return fmt.Errorf("read what was to be written to %s: %w", path, err)
	}
	return l.fileError(ctx, "write", path, readReplies(c, nil, "OKAY"))
}

// Pull reads a file. After an error, content may hold a part of it.
func (l *Link) Pull(ctx context.Context, path string, content io.Writer) error {
	c, err := l.openFiles(ctx, path)
	if err != nil {
		return err
	}
	defer c.hangUp()
	if _, err = c.Write(syncMessage("RECV", len(path), path)); err == nil {
		err = readReplies(c, content, "DONE")
	}
	return l.fileError(ctx, "read", path, err)
}

func (l *Link) openFiles(ctx context.Context, path string) (*conn, error) {
	if err := link.CheckPath(path); err != nil {
		return nil, err
	}
	c, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.request("sync:"); err != nil {
		c.hangUp()
		return nil, l.lost(ctx, err)
	}
	return c, nil
}

func (l *Link) fileError(ctx context.Context, verb, path string, err error) error {
	if no, ok := errors.AsType[fileRefusal](err); ok {
		return &link.Rejected{Message: fmt.Sprintf("cannot %s %s on the phone %s: %s", verb, path, l.name(), no)}
	}
	if err != nil {
		return l.lost(ctx, err)
	}
	return nil
}

// fileRefusal is the phone's reason for a FAIL.
type fileRefusal string

func (f fileRefusal) Error() string { return printable(string(f)) }

func syncMessage(name string, number int, data string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte(name), uint32(number)), data...)
}

// sendFile returns only the content's errors. When a write fails, the phone's reply, or the lack of one, says why.
func sendFile(phone io.Writer, pathAndMode string, content io.Reader) error {
	if _, err := phone.Write(syncMessage("SEND", len(pathAndMode), pathAndMode)); err != nil {
		return nil
	}
	message := make([]byte, syncHeader+maxSyncData)
	for ended := false; !ended; {
		n, err := content.Read(message[syncHeader:])
		if ended = err == io.EOF; err != nil && !ended {
			return err
		}
		if n == 0 {
			continue
		}
		copy(message, syncMessage("DATA", n, ""))
		if _, err := phone.Write(message[:syncHeader+n]); err != nil {
			return nil
		}
	}
	_, _ = phone.Write(syncMessage("DONE", int(time.Now().Unix()), ""))
	return nil
}

// readReplies passes data on until the message named last.
func readReplies(phone io.Reader, content io.Writer, last string) error {
	phone = bufio.NewReader(phone)
	for buffer := make([]byte, maxSyncData); ; {
		if err := fill(phone, buffer[:syncHeader]); err != nil {
			return err
		}
		switch name, size := string(buffer[:4]), binary.LittleEndian.Uint32(buffer[4:]); {
		case name == last:
			return nil
		case name == "FAIL":
			reason := buffer[:min(size, maxMessage)]
			err := fill(phone, reason)
			return cmp.Or(err, error(fileRefusal(reason)))
		case name == "DATA" && size <= maxSyncData:
			if err := relay(content, phone, size, buffer); err != nil {
				return err
			}
		default:
			return fmt.Errorf("the phone sent %q with the number %d, which adb's file service does not have", name, size)
		}
	}
}
