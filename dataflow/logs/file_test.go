package logs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// lineSize is the size of each line that add writes.
const lineSize = len(`{"time":"1970-01-01T00:00:00Z","node":"n","level":"info","message":"0000"}` + "\n")

func newLog(t *testing.T, dir string, lines, keep int) *File {
	file := NewFile(dir, "n", int64(lines*lineSize), keep)
	t.Cleanup(file.Close)
	return file
}

func add(t *testing.T, file *File, from, to int) {
	for n := from; n <= to; n++ {
		if err := file.Append(Line{Time: time.Unix(int64(n), 0).UTC(), Node: "n", Level: Info, Message: fmt.Sprintf("%04d", n)}); err != nil {
			t.Error(err)
		}
	}
}

func read(t *testing.T, r *Reader) (numbers []int) {
	t.Helper()
	if err := r.Read(func(line Line) {
		n, _ := strconv.Atoi(line.Message)
		numbers = append(numbers, n)
	}); err != nil {
		t.Fatal(err)
	}
	return numbers
}

func expect(t *testing.T, got []int, from, to int) {
	t.Helper()
	var want []int
	for n := from; n <= to; n++ {
		want = append(want, n)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %d to %d", got, from, to)
	}
}

func TestRotationKeepsTheNewest(t *testing.T) {
	dir := t.TempDir()
	file := newLog(t, dir, 3, 2)
	add(t, file, 1, 20)
	file.Close()
	expect(t, read(t, NewReader(dir, "n")), 13, 20)

	// A later run goes on in the same file, and clears what its lower limit does not keep.
	add(t, newLog(t, dir, 3, 1), 21, 22)
	expect(t, read(t, NewReader(dir, "n")), 19, 22)
	if nodes := Nodes(dir); !slices.Equal(nodes, []string{"n"}) {
		t.Errorf("nodes: %v", nodes)
	}
}

func TestReaderFollowsRotations(t *testing.T) {
	dir := t.TempDir()
	file, reader := newLog(t, dir, 3, 2), NewReader(dir, "n")
	expect(t, read(t, reader), 1, 0)
	add(t, file, 1, 2)
	expect(t, read(t, reader), 1, 2)
	expect(t, read(t, reader), 1, 0)
	add(t, file, 3, 8)
	expect(t, read(t, reader), 3, 8)
	add(t, file, 9, 30)
	expect(t, read(t, reader), 22, 30)
}

// With no old file kept, many file systems give the new one the same inode.
func TestReaderSeesThatItsFileWasReplaced(t *testing.T) {
	dir := t.TempDir()
	file, reader := newLog(t, dir, 3, 0), NewReader(dir, "n")
	add(t, file, 1, 2)
	expect(t, read(t, reader), 1, 2)
	add(t, file, 3, 6)
	expect(t, read(t, reader), 4, 6)
}

func TestReaderKeepsUpWithAWriter(t *testing.T) {
	const total = 2000
	dir := t.TempDir()
	file, reader, done := newLog(t, dir, 20, 100), NewReader(dir, "n"), make(chan struct{})
	go func() {
		defer close(done)
		add(t, file, 1, total)
	}()
	var got []int
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		got = append(got, read(t, reader)...)
	}
	expect(t, got, 1, total)
}

func TestTornLineSpoilsNoOther(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "n.jsonl"), []byte(`{"time":"19`), 0o600); err != nil {
		t.Fatal(err)
	}
	reader := NewReader(dir, "n")
	expect(t, read(t, reader), 1, 0)
	add(t, newLog(t, dir, 10, 1), 1, 2)
	expect(t, read(t, reader), 1, 2)
}

func TestAppendRecoversFromAnError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "logs")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	file := newLog(t, dir, 3, 1)
	if file.Append(Line{}) == nil {
		t.Error("a line was appended where there is no folder")
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	add(t, file, 1, 1)
	expect(t, read(t, NewReader(dir, "n")), 1, 1)
}
