package nodearrow

import (
	"errors"
	"io"
	"math"
	"reflect"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
)

// maxKept is the size up to which it is quicker to copy a stream than to write it again.
const maxKept = 32 << 10

// Draft writes the stream once to learn its size, which copies no large buffer.
func (codec) Draft(v any) (value.Draft, error) {
	if v == nil || reflect.ValueOf(v).IsZero() {
		return value.Draft{}, errors.New("the Arrow array or record is nil")
	}
	var trial sink
	write := writeAsItIs
	if err := write(&trial, v); err != nil {
		// The module cannot write some slices, such as an empty one of a binary array.
		if trial, write = (sink{}), writeCompacted; write(&trial, v) != nil {
			return value.Draft{}, err
		}
	}
	return value.NewDraft(trial.size, func(stream []byte) error {
		if trial.size <= maxKept {
			copy(stream, trial.kept)
		} else if err := write(&sink{into: stream}, v); err != nil {
			return err
		}
		// The sender is the one who can mend what receivers would refuse.
		_, err := arrowipc.Parse(stream)
		return err
	}), nil
}

// sink measures a stream. It copies it into a buffer if it has one, and otherwise keeps a small one.
type sink struct {
	size       int
	into, kept []byte
}

func (s *sink) Write(data []byte) (int, error) {
	switch {
	case len(data) > math.MaxInt32-s.size:
		return 0, errors.New("the Arrow data is over the limit of a value")
	case s.into != nil && len(data) > len(s.into)-s.size:
		return 0, errors.New("the Arrow data changed while it was being sent")
	case s.into != nil:
		copy(s.into[s.size:], data)
	case s.size+len(data) <= maxKept:
		s.kept = append(s.kept, data...)
	}
	s.size += len(data)
	return len(data), nil
}

func writeAsItIs(out io.Writer, v any) error {
	record := batchOf(v)
	defer record.Release()
	writer := ipc.NewWriter(out, ipc.WithSchema(record.Schema()))
	return errors.Join(writer.Write(record), writer.Close())
}

// writeCompacted writes a copy in which no array is a slice of another.
func writeCompacted(out io.Writer, v any) error {
	record := batchOf(v)
	defer record.Release()
	var columns []arrow.Array
	for _, column := range record.Columns() {
		whole, err := array.Concatenate([]arrow.Array{column}, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		defer whole.Release()
		columns = append(columns, whole)
	}
	compact := array.NewRecord(record.Schema(), columns, record.NumRows())
	defer compact.Release()
	return writeAsItIs(out, compact)
}

// batchOf returns a new reference to a record, or to the batch that stands for an array.
func batchOf(v any) arrow.Record {
	if record, ok := v.(arrow.Record); ok {
		record.Retain()
		return record
	}
	a := v.(arrow.Array)
	fields := []arrow.Field{{Type: a.DataType(), Nullable: true}}
	return array.NewRecord(arrow.NewSchema(fields, nil), []arrow.Array{a}, int64(a.Len()))
}
