package logs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"agentkit/internal/home"
)

const extension = ".jsonl"

// File is one node's log. It is made on the first line, and is safe for concurrent use.
type File struct {
	path    string
	maxSize int64
	keep    int

	mu   sync.Mutex
	file *os.File
	size int64
}

// NewFile returns a log that rotates at maxSize bytes, and keeps that many older files.
func NewFile(dir, node string, maxSize int64, keep int) *File {
	return &File{path: filepath.Join(dir, node+extension), maxSize: maxSize, keep: keep}
}

// Append writes one line. After an error, the next call tries afresh.
func (f *File) Append(line Line) error {
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	text = append(text, '\n')
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.open(); err != nil {
		return err
	}
	if f.size > 0 && f.size+int64(len(text)) > f.maxSize {
		if err := f.rotate(); err != nil {
			return err
		}
	}
	n, err := f.file.Write(text)
	f.size += int64(n)
	if err != nil {
		f.close()
	}
	return err
}

func (f *File) open() error {
	if f.file != nil {
		return nil
	}
	file, err := home.OpenFile(f.path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	f.file, f.size = file, 0
	if info, err := file.Stat(); err == nil {
		f.size = info.Size()
	}
	// A line cut short by a power cut or a full disk must not spoil the next.
	last := make([]byte, 1)
	if n, _ := file.ReadAt(last, f.size-1); n == 1 && last[0] != '\n' {
		n, _ = file.WriteString("\n")
		f.size += int64(n)
	}
	return nil
}

func (f *File) rotate() error {
	f.close()
	// This also removes what a larger max_rotated_files left.
	for age := f.keep; os.Remove(rotated(f.path, age)) == nil; {
		age++
	}
	for age := f.keep; age > 0; age-- {
		if err := os.Rename(rotated(f.path, age-1), rotated(f.path, age)); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return f.open()
}

func rotated(path string, age int) string {
	if age == 0 {
		return path
	}
	return path + "." + strconv.Itoa(age)
}

// Close releases the file.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
}

func (f *File) close() {
	if f.file != nil {
		_ = f.file.Close() // every write has been checked
		f.file = nil
	}
}
