package shell

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The phone's storage is full at either of these.
const (
	MaxBytes = 256 << 20
	maxFiles = 4096
)

// errno is an error in the words of the phone's C library.
type errno string

func (e errno) Error() string { return string(e) }

func (e errno) Is(target error) bool { return e == errNoEntry && target == fs.ErrNotExist }

const (
	errNoEntry  errno = "No such file or directory"
	errDenied   errno = "Permission denied"
	errReadOnly errno = "Read-only file system"
	errIsDir    errno = "Is a directory"
	errNotDir   errno = "Not a directory"
	errExists   errno = "File exists"
	errFull     errno = "No space left on device"
)

// Files is a file system in memory, of which /sdcard and /data/local/tmp can be written.
type Files struct {
	mu     sync.Mutex
	byPath map[string]entry
	bytes  int
}

type entry struct {
	name string
	mode fs.FileMode
	data []byte // only ever appended to, so that readers can share it
}

func (e entry) Name() string       { return e.name }
func (e entry) Size() int64        { return int64(len(e.data)) }
func (e entry) Mode() fs.FileMode  { return e.mode }
func (e entry) ModTime() time.Time { return time.Time{} }
func (e entry) IsDir() bool        { return e.mode.IsDir() }

func newFiles() *Files {
	f := &Files{byPath: map[string]entry{}}
	for dir := range strings.FieldsSeq("/ /data /data/local /data/local/tmp /sdcard /sdcard/Download /system /system/bin") {
		f.byPath[dir] = entry{name: path.Base(dir), mode: fs.ModeDir | 0o771}
	}
	return f
}

func resolve(dir, name string) string {
	if name = filepath.ToSlash(name); !path.IsAbs(name) {
		name = path.Join("/", filepath.ToSlash(dir), name)
	}
	name = path.Clean(name)
	if rest, ok := strings.CutPrefix(name+"/", "/storage/emulated/0/"); ok {
		return path.Join("/sdcard", rest)
	}
	return name
}

func writable(name string) error {
	switch {
	case strings.HasPrefix(name, "/sdcard/"), strings.HasPrefix(name, "/data/local/tmp/"):
		return nil
	case strings.HasPrefix(name, "/data/"), strings.HasPrefix(name, "/dev/"):
		return errDenied
	}
	return errReadOnly
}

// Stat describes a file or a folder.
func (f *Files) Stat(name string) (fs.FileInfo, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e, ok := f.byPath[resolve("/", name)]; ok {
		return e, nil
	}
	return nil, errNoEntry
}

// Read returns a file's content, which the caller must not change.
func (f *Files) Read(name string) ([]byte, error) {
	info, err := f.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errIsDir
	}
	return slices.Clip(info.(entry).data), nil
}

// Write replaces a file, in a folder that exists, and keeps data.
func (f *Files) Write(name string, mode fs.FileMode, data []byte) error {
	return f.change(name, func(e *entry) error {
		if e.IsDir() {
			return errIsDir
		}
		e.mode, e.data = mode.Perm(), slices.Clip(data)
		return nil
	})
}

// MakeDir makes a folder, and those above it.
func (f *Files) MakeDir(name string) error {
	name = resolve("/", name)
	if info, err := f.Stat(name); err == nil {
		if !info.IsDir() {
			return errNotDir
		}
		return nil
	}
	if err := f.MakeDir(path.Dir(name)); err != nil {
		return err
	}
	return f.change(name, func(e *entry) error { e.mode = fs.ModeDir | 0o771; return nil })
}

// change edits an entry, which is an empty file if there was none.
func (f *Files) change(name string, edit func(*entry) error) error {
	name = resolve("/", name)
	f.mu.Lock()
	defer f.mu.Unlock()
	old, exists := f.byPath[name]
	if !exists {
		old = entry{name: path.Base(name), mode: 0o660}
	}
	e := old
	if err := edit(&e); err != nil {
		return err
	}
	switch total := f.bytes + len(e.data) - len(old.data); {
	case !f.byPath[path.Dir(name)].IsDir():
		return errNoEntry
	case writable(name) != nil:
		return writable(name)
	case total > MaxBytes, !exists && len(f.byPath) >= maxFiles:
		return errFull
	default:
		f.byPath[name], f.bytes = e, total
		return nil
	}
}

// remove deletes a file, or a folder with all that is in it.
func (f *Files) remove(name string) error {
	if err := writable(name); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for other, e := range f.byPath {
		if strings.HasPrefix(other+"/", name+"/") {
			f.bytes -= len(e.data)
			delete(f.byPath, other)
		}
	}
	return nil
}

func (f *Files) list(dir string) (entries []fs.DirEntry, _ error) {
	dir = resolve("/", dir)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.byPath[dir].IsDir() {
		return nil, errNoEntry
	}
	for name, e := range f.byPath {
		if name != "/" && path.Dir(name) == dir {
			entries = append(entries, fs.FileInfoToDirEntry(e))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func (f *Files) access(name string, owner fs.FileMode) error {
	info, err := f.Stat(name)
	if err == nil && info.Mode()&owner != owner {
		return errDenied
	}
	return err
}
