package pipe

import (
	"context"
	"os"
)

// Writer hands lines to a child, and keeps the pipe from becoming a second queue.
type Writer struct {
	file *os.File
	tap  tap
}

// NewWriter returns a Writer and the file to give to the child as its input.
func NewWriter() (*Writer, *os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	return &Writer{file: write, tap: newTap(read, write)}, read, nil
}

// Hand writes a line and, on Linux, waits until the child has read it. If withdraw
// is closed while the child has not begun to, Hand takes the line back and returns false.
func (w *Writer) Hand(ctx context.Context, line []byte, withdraw <-chan struct{}) (bool, error) {
	defer context.AfterFunc(ctx, func() { _ = w.file.Close() })()
	return w.offer(line, withdraw)
}

func (w *Writer) write(line []byte) (bool, error) {
	_, err := w.file.Write(line)
	return err == nil, err
}

// Close ends the child's input. It also ends a Hand that waits.
func (w *Writer) Close() {
	_ = w.file.Close()
	w.tap.close()
}
