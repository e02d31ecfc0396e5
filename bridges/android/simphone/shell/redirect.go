package shell

import (
	"bytes"
	"io"
	"io/fs"
	"os"
)

// open serves the shell's redirections.
func (f *Files) open(name string, flag int) (io.ReadWriteCloser, error) {
	var data []byte
	var err error
	switch {
	case name == "/dev/null":
	case flag&(os.O_WRONLY|os.O_RDWR) == 0:
		data, err = f.Read(name)
	case flag&os.O_TRUNC != 0:
		err = f.Write(name, 0o660, nil)
	default:
		_, err = handle{files: f, name: name}.Write(nil)
	}
	if err != nil {
		return nil, &fs.PathError{Op: self + ": can't open", Path: name, Err: err}
	}
	return handle{bytes.NewReader(data), f, name}, nil
}

// handle reads what a file held when it was opened, and appends to it.
type handle struct {
	io.Reader
	files *Files
	name  string
}

func (h handle) Close() error { return nil }

func (h handle) Write(p []byte) (int, error) {
	if h.name == "/dev/null" {
		return len(p), nil
	}
	err := h.files.change(h.name, func(e *entry) error {
		if e.IsDir() {
			return errIsDir
		}
		e.data = append(e.data, p...)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
