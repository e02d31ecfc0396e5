package arrowipc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"pgregory.net/rapid"

	"agentkit/internal/arrowipc"
)

type (
	list   = []any
	object = map[string]any
)

func sampleTable(t *testing.T) (names []string, rows []list) {
	rows = make([]list, 3)
	for _, column := range []list{
		{"nothing", nil, nil, nil},
		{"bool", true, nil, false},
		{"int", -1, nil, int64(1<<53 + 1)},
		{"uint", 1, uint64(math.MaxUint64), nil},
		{"float", 1, 2.5, nil},
		{"text", "温度", nil, "a\xff"},
		{"binary", []byte{0, 255}, []byte{}, nil},
		{"time", time.Unix(1, 5), nil, time.Unix(-1, 0)},
		{"frame", numbers(t, arrowipc.Uint8, 1, 2, 3), nil, numbers(t, arrowipc.Uint8)},
		{"mixed", list{nil, 0.5}, numbers(t, arrowipc.Int16, 1, 2), list{}},
		{"object", object{"a": list{object{"b": true}, nil}}, nil, object{"c": "x", "d": object{}}},
	} {
		names = append(names, column[0].(string))
		for i := range rows {
			rows[i] = append(rows[i], column[i+1])
		}
	}
	return names, rows
}

// longTable fills more than one batch.
func longTable() (rows []list) {
	for i := range 12 {
		rows = append(rows, list{i, nil})
		if i >= 3 {
			rows[i][1] = arrowipc.Numbers{Type: arrowipc.Uint8, Data: bytes.Repeat([]byte{byte(i)}, 1<<20+i)}
		}
	}
	return rows
}

type fataler interface{ Fatalf(string, ...any) }

func fileOf(t fataler, names []string, rows []list) []byte {
	columns := make([]arrowipc.Field, len(names))
	for i, name := range names {
		columns[i].Name = name
		for _, row := range rows {
			if !columns[i].Widen(row[i]) {
				t.Fatalf("column %s does not take %v", name, row[i])
			}
		}
	}
	var file bytes.Buffer
	w, err := arrowipc.NewFileWriter(&file, columns)
	for i := 0; err == nil && i < len(rows); i++ {
		err = w.Append(rows[i]...)
	}
	if err != nil || w.Close() != nil {
		t.Fatalf("writing: %v", err)
	}
	return file.Bytes()
}

func open(t fataler, file []byte) *ipc.FileReader {
	reader, err := ipc.NewFileReader(bytes.NewReader(file))
	if err != nil {
		t.Fatalf("opening: %v", err)
	}
	return reader
}

func TestTheModuleReadsEveryBatch(t *testing.T) {
	rows := longTable()
	reader := open(t, fileOf(t, []string{"n", "frame"}, rows))
	seen := 0
	for record, err := reader.Read(); !errors.Is(err, io.EOF); record, err = reader.Read() {
		if err != nil {
			t.Fatal(err)
		}
		frames := record.Column(1).(*array.List)
		for i, n := range record.Column(0).(*array.Int64).Int64Values() {
			from, to := frames.ValueOffsets(i)
			want, present := rows[seen][1].(arrowipc.Numbers)
			if int(n) != seen || frames.IsValid(i) != present || !bytes.Equal(frames.ListValues().(*array.Uint8).Uint8Values()[from:to], want.Data) {
				t.Errorf("row %d differs", seen)
			}
			seen++
		}
	}
	if seen != len(rows) || reader.NumRecords() != 2 {
		t.Errorf("%d rows in %d batches", seen, reader.NumRecords())
	}
}

// drawKind draws a generator of cells that one type holds.
func drawKind(t *rapid.T, depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.Bool().AsAny(), rapid.IntRange(-99, 99).AsAny(), rapid.Float64Range(-9, 9).AsAny(), rapid.StringMatching("[a-zé]*").AsAny()}
	if depth > 0 {
		a, b := drawKind(t, depth-1), drawKind(t, depth-1)
		kinds = append(kinds, rapid.SliceOfN(a, 0, 10).AsAny(),
			rapid.Custom(func(t *rapid.T) any { return object{"a": a.Draw(t, "a"), "b": b.Draw(t, "b")} }))
	}
	kind := kinds[len(kinds)-1-rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")]
	return rapid.OneOf(kind, kind, rapid.Just[any](nil))
}

func TestAnyColumnComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(drawKind(t, 3), 1, 20).Draw(t, "cells")
		var rows []list
		for _, cell := range cells {
			rows = append(rows, list{cell})
		}
		file := fileOf(t, []string{""}, rows)
		want, _ := json.Marshal(cells)

		record, err := open(t, file).Record(0)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := record.Column(0).MarshalJSON()
		var byModule any
		if err := json.Unmarshal(text, &byModule); err != nil {
			t.Fatal(err)
		}
		batch, err := arrowipc.Parse(file[8:]) // a file holds a stream
		if err != nil {
			t.Fatal(err)
		}
		view, _ := batch.View()
		for _, read := range []any{byModule, view} {
			if got, _ := json.Marshal(read); !bytes.Equal(got, want) {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestCellsThatNoTypeHolds(t *testing.T) {
	var deep any = list{}
	for range arrowipc.MaxDepth - 1 {
		deep = list{deep}
	}
	wide := object{}
	for i := range arrowipc.MaxFields {
		wide[fmt.Sprint(i)] = nil
	}
	for i, cells := range []list{
		{1, "a"}, {"a", 1}, {true, 1}, {-1, uint64(1 << 63)}, {uint64(1 << 63), -1}, {list{1}, object{}}, {list{1, "a"}},
		{object{"a": 1}, object{"a": list{}}}, {list{"a"}, numbers(t, arrowipc.Int8)}, {struct{}{}}, {deep}, {wide},
	} {
		var f arrowipc.Field
		for j, cell := range cells {
			if f.Widen(cell) != (j < len(cells)-1) {
				t.Errorf("case %d, cell %d: the wrong answer", i, j)
			}
		}
	}
}

func TestARowThatDoesNotFitEndsTheFile(t *testing.T) {
	item := []arrowipc.Field{{Name: "item", Type: arrowipc.Uint8}}
	for _, c := range []struct {
		column arrowipc.Field
		row    list
		want   string
	}{
		{arrowipc.Field{Type: arrowipc.Int8}, list{1, 2}, "2 cells for 1 columns"},
		{arrowipc.Field{Name: "n", Type: arrowipc.Int8}, list{128}, `128 does not fit "n", which is of type int8`},
		{arrowipc.Field{Type: arrowipc.Text}, list{true}, "true does not fit"},
		{arrowipc.Field{Type: arrowipc.Bool}, list{list{1}}, "a list does not fit"},
		{arrowipc.Field{Type: arrowipc.Timestamp}, list{time.Time{}}, "does not fit"},
		{arrowipc.Field{Type: arrowipc.Struct, Children: item}, list{object{"other": 1}}, "an object does not fit"},
		{arrowipc.Field{Type: arrowipc.List, Children: item}, list{numbers(t, arrowipc.Int8, -1)}, "item 0: -1 does not fit uint8"},
	} {
		w, err := arrowipc.NewFileWriter(io.Discard, []arrowipc.Field{c.column})
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Append(c.row...); !strings.Contains(fmt.Sprint(err), c.want) || w.Append(nil) == nil || w.Close() == nil {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	if _, err := arrowipc.NewFileWriter(io.Discard, []arrowipc.Field{{Type: arrowipc.List}}); err == nil {
		t.Error("a list without items was accepted")
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	in, out := io.Pipe()
	in.CloseWithError(io.ErrShortWrite)
	w, err := arrowipc.NewFileWriter(out, nil)
	if err == nil {
		err = w.Close()
	}
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}
