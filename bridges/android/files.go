package android

import (
	"context"
	"io"
	"path"
	"strings"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

// CheckPath refuses what is not the whole path of a file on the phone.
func CheckPath(file string) error {
	if err := link.CheckPath(file); err != nil {
		return uitree.Refuse(uitree.Malformed, "%v", err)
	}
	if !path.IsAbs(file) || strings.HasSuffix(file, "/") || path.Clean(file) != file {
		return uitree.Refuse(uitree.Malformed, "%.200q is not the whole and plain path of a file on the phone, such as /sdcard/Download/a.txt", file)
	}
	return nil
}

// Push writes or replaces a file, and makes the folders that it needs.
func (p *Phone) Push(ctx context.Context, file string, content io.Reader) error {
	if err := CheckPath(file); err != nil {
		return err
	}
	return classify(p.link.Push(ctx, file, 0o644, content))
}

// Pull reads a file. After an error, content may hold a part of it.
func (p *Phone) Pull(ctx context.Context, file string, content io.Writer) error {
	if err := CheckPath(file); err != nil {
		return err
	}
	return harmless(p.link.Pull(ctx, file, content))
}

// Printed is the outcome of [Phone.Shell]. Before Android 7, all of it is in Stdout.
type Printed struct {
	Stdout, Stderr string
	Status         int
	// Cut is set if a stream was over the limit.
	Cut bool
}

// Shell runs a line as it stands, and keeps the first limit bytes of each stream.
func (p *Phone) Shell(ctx context.Context, line, stdin string, limit int) (Printed, error) {
	if err := link.CheckLine(line); err != nil {
		return Printed{}, uitree.Refuse(uitree.Malformed, "%v", err)
	}
	stdout, stderr := &head{room: limit}, &head{room: limit}
	command := link.Command{Line: line, Stdout: stdout, Stderr: stderr}
	if stdin != "" {
		command.Stdin = strings.NewReader(stdin)
	}
	status, err := p.link.Run(ctx, command)
	return Printed{Stdout: stdout.text(), Stderr: stderr.text(), Status: status, Cut: stdout.cut || stderr.cut}, classify(err)
}

// head keeps the start of a stream, and lets its writer go on to the end.
type head struct {
	kept []byte
	room int
	cut  bool
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.room)
	h.kept, h.room, h.cut = append(h.kept, p[:n]...), h.room-n, h.cut || n < len(p)
	return len(p), nil
}

func (h *head) text() string { return strings.ToValidUTF8(string(h.kept), "\uFFFD") }
