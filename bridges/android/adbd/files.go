package adbd

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentkit/bridges/android/link"
)

const (
	maxSyncPath = 1024
	maxSyncData = 64 << 10

	regularFile, folder = 0o100000, 0o040000
)

// files serves the first version of the sync protocol, without the listing of folders. As on a phone, a failure ends it.
func (d *Daemon) files(s *stream) {
	s.accept()
	for {
		name, size, err := readSyncHeader(s)
		if err != nil || name == "QUIT" {
			return
		}
		if err := d.fileRequest(s, name, size); err != nil {
			// A phone gives the bare reason, and the client adds the path.
			parts := strings.Split(err.Error(), ": ")
			reason := parts[len(parts)-1]
			_, _ = s.Write(append(syncMessage("FAIL", len(reason)), reason...))
			return
		}
	}
}

func (d *Daemon) fileRequest(s *stream, name string, size uint32) error {
	if size > maxSyncPath {
		return errors.New("path too long")
	}
	path := make([]byte, size)
	if _, err := io.ReadFull(s, path); err != nil {
		return err
	}
	switch name {
	case "STAT":
		return d.stat(s, string(path))
	case "SEND":
		return d.receiveFile(s, string(path))
	case "RECV":
		return d.sendFile(s, string(path))
	}
	return fmt.Errorf("the simulated phone has no file request %q", name)
}

// stat answers with zeros for a path that is not there. A link tells no modes or times, so those are made up.
func (d *Daemon) stat(s *stream, path string) error {
	var size counter
	reply := syncMessage("STAT", 0, 0, 0)
	if err := d.phone.Pull(s.ctx, path, &size); err == nil {
		reply = syncMessage("STAT", regularFile|0o644, int(size), int(time.Now().Unix()))
	} else if status, err := d.phone.Run(s.ctx, link.Command{Line: link.Quote("test", "-d", path)}); err == nil && status == 0 {
		reply = syncMessage("STAT", folder|0o755, 4096, int(time.Now().Unix()))
	}
	_, err := s.Write(reply)
	return err
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (d *Daemon) receiveFile(s *stream, pathAndMode string) error {
	comma := strings.LastIndexByte(pathAndMode, ',')
	mode, err := strconv.ParseUint(pathAndMode[comma+1:], 0, 32)
	if comma < 0 || err != nil {
		return errors.New("bad mode")
	}
	content := &upload{from: s}
	err = d.phone.Push(s.ctx, pathAndMode[:comma], fs.FileMode(mode).Perm(), content)
	// The sender reads no reply before it has sent everything.
	if _, broken := io.Copy(io.Discard, content); err != nil || broken != nil {
		return errors.Join(err, broken)
	}
	_, err = s.Write(syncMessage("OKAY", 0))
	return err
}

// upload reads DATA messages, up to DONE.
type upload struct {
	from io.Reader
	left uint32
	err  error
}

func (u *upload) Read(p []byte) (n int, err error) {
	for u.left == 0 && u.err == nil {
		switch name, size, err := readSyncHeader(u.from); {
		case err != nil:
			u.err = err
		case name == "DONE":
			u.err = io.EOF
		case name != "DATA" || size > maxSyncData:
			u.err = errors.New("invalid data message")
		default:
			u.left = size
		}
	}
	if u.err == nil {
		n, u.err = u.from.Read(p[:min(len(p), int(u.left))])
		u.left -= uint32(n)
	}
	return n, u.err
}

func (d *Daemon) sendFile(s *stream, path string) error {
	replies := bufio.NewWriterSize(s, 4*maxSyncData)
	err := d.phone.Pull(s.ctx, path, download{replies})
	if err == nil {
		_, err = replies.Write(syncMessage("DONE", 0))
	}
	return errors.Join(err, replies.Flush())
}

// download writes DATA messages.
type download struct{ to io.Writer }

func (d download) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, maxSyncData) {
		if _, err := d.to.Write(append(syncMessage("DATA", len(part)), part...)); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func readSyncHeader(r io.Reader) (name string, number uint32, err error) {
	var header [8]byte
	_, err = io.ReadFull(r, header[:])
	return string(header[:4]), binary.LittleEndian.Uint32(header[4:]), err
}

func syncMessage(name string, numbers ...int) []byte {
	message := []byte(name)
	for _, number := range numbers {
		message = binary.LittleEndian.AppendUint32(message, uint32(number))
	}
	return message
}
