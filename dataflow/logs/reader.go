package logs

import (
	"bufio"
	"encoding/json"
	"errors"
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
	last   part
	offset int64
}

// headSize covers the time at the start of a file's first line.
const headSize = 64

// part is one file of a log.
type part struct {
	file *os.File
	info os.FileInfo
	// head tells the file from a later one that was given its inode.
	head string
}

func (p part) same(earlier part) bool {
	return os.SameFile(p.info, earlier.info) && strings.HasPrefix(p.head, earlier.head)
}

func openPart(path string) (part, error) {
	file, err := os.Open(path)
	if err != nil {
		return part{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return part{}, errors.Join(err, file.Close())
	}
	head := make([]byte, headSize)
	n, _ := file.ReadAt(head, 0) // reading on reports any trouble
	return part{file: file, info: info, head: string(head[:n])}, nil
}

// NewReader starts before the oldest line that is kept.
func NewReader(dir, node string) *Reader {
	return &Reader{path: filepath.Join(dir, node+extension)}
}

// Read calls handle with each line written since the last call, oldest first.
// A damaged line is skipped.
func (r *Reader) Read(handle func(Line)) error {
	// All are opened before any is read, so that a rotation meanwhile does no harm.
	// One that is under way leaves a gap of one name.
	var parts []part
	for age, missing := 0, 0; missing < 2; age++ {
		p, err := openPart(rotated(r.path, age))
		if os.IsNotExist(err) {
			missing++
			continue
		} else if err != nil {
			return err
		}
		defer p.file.Close()
		missing = 0
		if seen := slices.IndexFunc(parts, p.same); seen >= 0 {
			parts = parts[:seen] // what has come before it again is newer, and is read next time
		}
		if parts = append(parts, p); p.same(r.last) {
			break
		}
	}
	for _, p := range slices.Backward(parts) {
		if err := r.readOn(p, handle); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readOn(p part, handle func(Line)) error {
	if !p.same(r.last) || p.info.Size() < r.offset {
		r.offset = 0
	}
	r.last = p
	in := bufio.NewReader(io.NewSectionReader(p.file, r.offset, p.info.Size()-r.offset))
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
