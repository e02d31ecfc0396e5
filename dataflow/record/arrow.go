package record

import (
	"fmt"
	"io"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// maxExported is how many outputs one Arrow file takes, since each is a column.
const maxExported = 1024

// column finds the one type that holds an output's values. Where there is none, it has
// their JSON views as text or, where one has no view, their payloads as they were sent.
type column struct {
	arrowipc.Field
	mixed, opaque bool
}

func (c *column) widen(v value.Value) {
	cell, err := cellOf(v)
	c.mixed = c.mixed || err != nil || !c.Widen(cell)
	c.opaque = c.opaque || err != nil || v.Encoding == pb.Encoding_ENCODING_ARROW && len(v.Data) > arrowipc.MaxValues/8
}

func (c *column) field() arrowipc.Field {
	switch {
	case c.mixed && c.opaque:
		return arrowipc.Field{Name: c.Name, Type: arrowipc.Binary}
	case c.mixed:
		return arrowipc.Field{Name: c.Name, Type: arrowipc.Text}
	}
	return c.Field
}

func (c *column) cell(v value.Value) (any, error) {
	switch {
	case c.mixed && c.opaque:
		return v.Data, nil
	case c.mixed:
		text, err := v.MarshalJSON()
		return string(text), err
	}
	return cellOf(v)
}

// metadataOf returns a message's metadata as a JSON object, or null.
func metadataOf(m *pb.Envelope) value.Value {
	if typed := typedMetadata(m); len(typed) > 0 {
		return value.FromJSON([]byte(jsonText(typed)))
	}
	return value.FromJSON([]byte("null"))
}

// WriteArrow writes an Arrow IPC file with a row for each message and gap, and a column
// for each chosen output. It returns the outputs whose values have no one type.
func (f *File) WriteArrow(out io.Writer, chosen Selection) (untyped []string, _ error) {
	fields := []arrowipc.Field{
		{Name: secondsColumn, Type: arrowipc.Float64}, {Name: timeColumn, Type: arrowipc.Timestamp},
		{Name: sourceColumn, Type: arrowipc.Text}, {Name: seqColumn, Type: arrowipc.Uint64},
		{Name: gapColumn, Type: arrowipc.Text}, {Name: missingColumn, Type: arrowipc.Uint64},
	}
	columns, index := []*column{{Field: arrowipc.Field{Name: "metadata"}}}, map[string]int{}
	for _, o := range f.Summary.Outputs {
		if chosen.Has(o.Source) && o.Messages > 0 {
			index[o.Source], columns = len(columns), append(columns, &column{Field: arrowipc.Field{Name: o.Source}})
		}
	}
	if len(index) > maxExported {
		return nil, fmt.Errorf("an Arrow file takes %d outputs, and these are %d; name some", maxExported, len(index))
	}
	if err := f.rows(chosen, func(e Entry) error {
		if e.Message != nil {
			columns[0].widen(metadataOf(e.Message))
			columns[index[e.Source]].widen(value.In(e.Message))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	first := len(fields)
	for _, c := range columns {
		if fields = append(fields, c.field()); c.mixed {
			untyped = append(untyped, c.Name)
		}
	}
	w, err := arrowipc.NewFileWriter(out, fields)
	if err != nil {
		return nil, err
	}
	if err := f.rows(chosen, func(e Entry) (err error) {
		row := make([]any, len(fields))
		if row[0] = e.At.Seconds(); e.Source != "" {
			row[2] = e.Source
		}
		if gap := e.Gap; gap != nil {
			if row[4] = string(gap.Reason); gap.Missing > 0 {
				row[5] = gap.Missing
			}
			return w.Append(row...)
		}
		row[1], row[3] = sentAt(e.Message), e.Message.GetSequence()
		if row[first], err = columns[0].cell(metadataOf(e.Message)); err == nil {
			row[first+index[e.Source]], err = columns[index[e.Source]].cell(value.In(e.Message))
		}
		if err != nil {
			return fmt.Errorf("%s, message %d: %w", e.Source, e.Message.GetSequence(), err)
		}
		return w.Append(row...)
	}); err != nil {
		return nil, err
	}
	return untyped, w.Close()
}
