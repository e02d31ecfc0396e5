package adbd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"agentkit/bridges/android/link"
)

// The kinds of frame in the shell protocol.
const (
	frameStdin = iota
	frameStdout
	frameStderr
	frameExit
	frameCloseStdin
)

// serve runs the service that a server asked for, "NAME,OPTION,...:ARGUMENT", and refuses any other.
func (d *Daemon) serve(s *stream, service string) {
	head, argument, _ := strings.Cut(service, ":")
	options := strings.Split(head, ",")
	switch name := options[0]; {
	case len(options) > 1 && d.options.NoShellV2:
	case name == "shell" && slices.Contains(options, "v2"):
		d.shellV2(s, cmp.Or(argument, "sh"))
	case name == "shell" && d.options.NoShellV2:
		d.bareShell(s, cmp.Or(argument, "sh"), terminal{s})
	case name == "shell", name == "exec":
		d.bareShell(s, cmp.Or(argument, "sh"), s)
	case name == "sync":
		d.files(s)
	case name == "tcp":
		d.forward(s, argument)
	}
}

// bareShell has one stream for all output, and loses the status.
func (d *Daemon) bareShell(s *stream, line string, output io.Writer) {
	s.accept()
	if _, err := d.phone.Run(s.ctx, link.Command{Line: line, Stdin: s, Stdout: output, Stderr: output}); err != nil && s.ctx.Err() == nil {
		_, _ = fmt.Fprintln(output, err)
	}
}

// terminal ends lines as the terminal does in which an old phone runs every shell.
type terminal struct{ io.Writer }

func (t terminal) Write(p []byte) (int, error) {
	_, err := t.Writer.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n")))
	return len(p), err
}

func (d *Daemon) shellV2(s *stream, line string) {
	s.accept()
	stdin, feed := io.Pipe()
	defer func() { _ = stdin.Close() }()
	d.work.Go(func() { feed.CloseWithError(readStdin(s, feed)) })
	status, err := d.phone.Run(s.ctx, link.Command{Line: line, Stdin: stdin, Stdout: frames{s, frameStdout}, Stderr: frames{s, frameStderr}})
	if err == nil { // else the stream ends without a status, as when a phone fails
		_, _ = frames{s, frameExit}.Write([]byte{byte(status)})
	}
}

// readStdin returns nil at the end of the input.
func readStdin(s io.Reader, stdin io.Writer) error {
	for {
		var header [5]byte
		if _, err := io.ReadFull(s, header[:]); err != nil {
			return err
		}
		sink := io.Discard
		switch header[0] {
		case frameCloseStdin:
			return nil
		case frameStdin:
			sink = stdin
		}
		if _, err := io.CopyN(sink, s, int64(binary.LittleEndian.Uint32(header[1:]))); err != nil {
			return err
		}
	}
}

// frames writes one frame for each call.
type frames struct {
	stream io.Writer
	kind   byte
}

func (f frames) Write(p []byte) (int, error) {
	if _, err := f.stream.Write(append(binary.LittleEndian.AppendUint32([]byte{f.kind}, uint32(len(p))), p...)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (d *Daemon) forward(s *stream, port string) {
	number, err := strconv.Atoi(port)
	if err != nil {
		return
	}
	socket, err := d.phone.Dial(s.ctx, number)
	if err != nil {
		return
	}
	s.accept()
	hangUp := func() { _ = socket.Close() }
	defer hangUp()
	// A write that the phone's program never reads must not outlast the server's connection.
	defer context.AfterFunc(s.transport.ctx, hangUp)()
	d.work.Go(func() {
		_, _ = io.Copy(socket, s)
		hangUp()
	})
	_, _ = io.Copy(s, socket)
}
