package arrowipc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

const (
	fileMagic = "ARROW1"
	// batchSize is the size at which a batch is written.
	batchSize = 8 << 20
)

// FileWriter writes a table as an Arrow IPC file, which is also known as Feather.
// It keeps one batch in memory. After an error it writes no more.
type FileWriter struct {
	out     *bufio.Writer
	written int64
	schema  object
	columns []*cells
	// rows and size are those of the batch in hand.
	rows, size int64
	// blocks holds each batch's offset, and the sizes of its metadata and its body.
	blocks []int64
	err    error
}

// NewFileWriter begins a file.
func NewFileWriter(out io.Writer, columns []Field) (*FileWriter, error) {
	if err := checkFields(columns, 1); err != nil {
		return nil, err
	}
	w := &FileWriter{out: bufio.NewWriter(out), schema: schemaObject(columns)}
	w.columns = newCells(columns, &w.size)
	w.write(appendMessage([]byte(fileMagic+"\x00\x00"), headerSchema, w.schema, 0, alignment))
	return w, w.err
}

func checkFields(fields []Field, depth int) error {
	for _, f := range fields {
		switch {
		case depth > MaxDepth:
			return fmt.Errorf("field %.80q is nested over %d deep", f.Name, MaxDepth)
		case f.Type > Struct, f.Type == List && len(f.Children) != 1, f.Type < List && len(f.Children) != 0:
			return fmt.Errorf("the type of field %.80q is malformed", f.Name)
		}
		if err := checkFields(f.Children, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Append adds a row, and keeps no reference to it. A cell is a JSON view, a []byte,
// a [time.Time], or [Numbers], which go in a List. A key that an object lacks is null.
func (w *FileWriter) Append(row ...any) error {
	if w.err == nil {
		w.err = w.add(row)
	}
	if w.err == nil && w.size >= batchSize {
		w.writeBatch()
	}
	return w.err
}

func (w *FileWriter) add(row []any) (err error) {
	defer catch(&err)
	if len(row) != len(w.columns) {
		refuse("a row has %d cells for %d columns", len(row), len(w.columns))
	}
	for i, c := range w.columns {
		c.add(row[i])
	}
	w.rows++
	return nil
}

func (w *FileWriter) writeBatch() {
	var nodes, places []int64
	var buffers [][]byte
	body := 0
	walk(w.columns, func(c *cells) {
		nodes = append(nodes, int64(c.length), int64(c.nulls))
		for _, buffer := range c.buffers() {
			buffers, places = append(buffers, buffer), append(places, int64(body), int64(len(buffer)))
			body += padded(len(buffer), alignment)
		}
	})
	metadata := appendMessage(nil, headerBatch, batchObject(w.rows, nodes, places), int64(body), alignment)
	w.blocks = append(w.blocks, w.written, int64(len(metadata)), int64(body))
	w.write(metadata)
	var zeros [alignment]byte
	for _, buffer := range buffers {
		w.write(buffer)
		w.write(zeros[:padded(len(buffer), alignment)-len(buffer)])
	}
	walk(w.columns, (*cells).reset)
	w.rows, w.size = 0, 0
}

func (w *FileWriter) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.written += int64(len(data))
	}
}

// Close writes the last batch and the index, without which the file cannot be opened.
// It leaves the underlying writer open.
func (w *FileWriter) Close() error {
	if w.err == nil && w.rows > 0 {
		w.writeBatch()
	}
	footer := flatten(object{int16(newestVersion), w.schema, structs{3, nil}, structs{3, w.blocks}})
	w.write([]byte(endOfStream))
	w.write(append(le.AppendUint32(footer, uint32(len(footer))), fileMagic...))
	if w.err != nil {
		return w.err
	}
	w.err = errors.New("the Arrow file is closed")
	return w.out.Flush()
}
