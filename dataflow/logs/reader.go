package logs

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Nodes lists the nodes that have a log in dir.
func Nodes(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var nodes []string
	for _, entry := range entries {
		if node, ok := strings.CutSuffix(entry.Name(), extension); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Reader follows one node's log across rotations.
type Reader struct {
	path string
	// last is the file read last, and offset is how far.
	last   os.FileInfo
	offset int64
}

// NewReader starts before the oldest line that is kept.
func NewReader(dir, node string) *Reader {
	return &Reader{path: filepath.Join(dir, node+extension)}
}

// Read calls handle with each line written since the last call, oldest first.
// A damaged line is skipped.
func (r *Reader) Read(handle func(Line)) error {
	// All are opened before any is read, so that a rotation meanwhile does no harm.
	var files []*os.File
	for age := 0; ; age++ {
		file, err := os.Open(rotated(r.path, age))
		if os.IsNotExist(err) {
			break
		} else if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, file)
		if info, err := file.Stat(); err != nil || os.SameFile(info, r.last) {
			break
		}
	}
	for _, file := range slices.Backward(files) {
		if err := r.readOn(file, handle); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readOn(file *os.File, handle func(Line)) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(info, r.last) || info.Size() < r.offset {
		r.offset = 0
	}
	r.last = info
	in := bufio.NewReader(io.NewSectionReader(file, r.offset, info.Size()-r.offset))
	for {
		text, err := in.ReadBytes('\n')
		if err == io.EOF {
			return nil // what has no ending yet is read next time
		} else if err != nil {
			return err
		}
		r.offset += int64(len(text))
		var line Line
		if json.Unmarshal(text, &line) == nil {
			handle(line)
		}
	}
}
