package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
)

const phoneShell = "/system/bin/sh"

// OnPhone reports whether this program runs on Android.
func OnPhone() bool {
	_, noShell := os.Stat(phoneShell)
	_, noProperties := os.Stat("/system/bin/getprop")
	return noShell == nil && noProperties == nil
}

// Local returns the link to the machine that this program runs on. On a phone its shell
// is Android's. Elsewhere it is sh from PATH, where stand-ins can play Android's commands.
func Local() Link {
	if OnPhone() {
		return local{shell: phoneShell}
	}
	return local{shell: "sh"}
}

type local struct{ shell string }

// Push replaces the file in one step, so that a failure leaves no part of it, and a program that runs can be replaced.
func (local) Push(ctx context.Context, path string, mode fs.FileMode, content io.Reader) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o775); err != nil {
		return refused("write", path, err)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".push-*")
	if err != nil {
		return refused("write", path, err)
	}
	defer os.RemoveAll(file.Name())
	_, err = io.Copy(file, cancellable{ctx, content})
	_ = file.Chmod(mode.Perm()) // shared storage has no modes
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return refused("write", path, err)
	}
	return nil
}

func (local) Pull(ctx context.Context, path string, content io.Writer) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	// Opening a named pipe would wait for a writer, beyond the reach of ctx.
	if info, err := os.Stat(path); err == nil && info.Mode()&(fs.ModeDir|fs.ModeNamedPipe) != 0 {
		return refused("read", path, errors.New("it is not a file"))
	}
	file, err := os.Open(path)
	if err != nil {
		return refused("read", path, err)
	}
	defer file.Close()
	_, err = io.Copy(content, cancellable{ctx, file})
	return err
}

func (local) Dial(ctx context.Context, port int) (net.Conn, error) {
	if err := CheckPort(port); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil && ctx.Err() == nil {
		return nil, &Rejected{fmt.Sprintf("nothing answers on port %d of the phone", port)}
	}
	return conn, err
}

func refused(verb, path string, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the name of the scratch file
	}
	return &Rejected{fmt.Sprintf("cannot %s %s on the phone: %v", verb, path, err)}
}

type cancellable struct {
	ctx    context.Context
	reader io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}
