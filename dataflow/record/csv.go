package record

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxColumns is how many fields of values get a column of their own.
	maxColumns = 256
	// maxCell is the most text that a spreadsheet keeps in a cell, with room for a guard.
	maxCell = 32000
	// maxViewed spares making the view of a payload that no row could hold.
	maxViewed   = 256 << 10
	valueColumn = "value"
)

// csvCell is a cell's text. Only a user's text needs a guard.
type csvCell struct {
	text   string
	isText bool
}

// WriteCSV writes a row for each message and gap of the chosen outputs. Field must make text
// one field that a spreadsheet takes for text. It returns how many values were too large for a cell.
func (f *File) WriteCSV(out io.Writer, chosen Selection, field func(string) string) (omitted uint64, _ error) {
	columns, err := f.csvColumns(chosen)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriter(out)
	line := func(cells []string) error {
		_, err := w.WriteString(strings.Join(cells, ",") + "\r\n")
		return err
	}
	head := []string{secondsColumn, timeColumn, sourceColumn, seqColumn, gapColumn, missingColumn}
	for _, name := range columns {
		head = append(head, field(name))
	}
	head = append(head, "metadata", "note")
	if err := line(head); err != nil {
		return 0, err
	}
	const firstValue = 6
	err = f.rows(chosen, func(e Entry) error {
		row := make([]string, len(head))
		metadata, note := &row[len(row)-2], &row[len(row)-1]
		row[0], row[2] = strconv.FormatFloat(e.At.Seconds(), 'f', 6, 64), field(e.Source)
		if gap := e.Gap; gap != nil {
			if row[4], *note = field(string(gap.Reason)), field(gap.String()); gap.Missing > 0 {
				row[5] = strconv.FormatUint(gap.Missing, 10)
			}
			return line(row)
		}
		row[1], row[3] = sentAt(e.Message).Format("2006-01-02T15:04:05.000000Z"), strconv.FormatUint(e.Message.GetSequence(), 10)
		cells, whole := csvCells(e.Message, func(name string) bool { _, has := slices.BinarySearch(columns, name); return has })
		for name, cell := range cells {
			i, _ := slices.BinarySearch(columns, name)
			if row[firstValue+i] = cell.text; cell.isText {
				row[firstValue+i] = field(cell.text)
			}
		}
		if typed := typedMetadata(e.Message); len(typed) > 0 {
			if text := jsonText(typed); len(text) <= maxCell {
				*metadata = field(text)
			} else {
				whole = false
			}
		}
		if !whole {
			*note = field("left out: " + OutlineOf(e.Message).String())
			omitted++
		}
		return line(row)
	})
	return omitted, cmp.Or(err, w.Flush())
}

// csvColumns returns, sorted, "value" and "value.field" for the fields of objects, as far as any row uses them.
func (f *File) csvColumns(chosen Selection) ([]string, error) {
	used := map[string]bool{}
	err := f.rows(chosen, func(e Entry) error {
		if e.Message == nil {
			return nil
		}
		cells, _ := csvCells(e.Message, func(string) bool { return true })
		added := slices.DeleteFunc(slices.Collect(maps.Keys(cells)), func(name string) bool { return used[name] })
		if len(used)+len(added) > maxColumns && len(added) > 0 {
			added = []string{valueColumn}
		}
		for _, name := range added {
			used[name] = true
		}
		return nil
	})
	return slices.Sorted(maps.Keys(used)), err
}

// csvCells returns a message's value by column. If a field has no column, all of it is JSON in "value".
// It is not whole if something is too large for its cell, or cannot be read.
func csvCells(m *pb.Envelope, hasColumn func(string) bool) (cells map[string]csvCell, whole bool) {
	if len(m.GetPayload()) > maxViewed {
		return nil, false
	}
	view, err := value.In(m).View()
	if err != nil {
		return nil, false
	}
	cells = map[string]csvCell{}
	fits := flatten(cells, valueColumn, view)
	for name, cell := range cells {
		fits = fits && (hasColumn(name) || len(cell.text) > maxCell)
	}
	if !fits {
		cells = map[string]csvCell{valueColumn: {text: jsonText(view), isText: true}}
	}
	all := len(cells)
	maps.DeleteFunc(cells, func(_ string, cell csvCell) bool { return len(cell.text) > maxCell })
	return cells, len(cells) == all
}

// flatten reports false if two fields would share a column, as "a.b" and "b" within "a" do.
func flatten(cells map[string]csvCell, name string, view any) bool {
	if object, ok := view.(map[string]any); ok && len(object) > 0 {
		for key, inner := range object {
			if len(name)+len(key) >= maxCell || !flatten(cells, name+"."+key, inner) {
				return false
			}
		}
		return true
	}
	if _, taken := cells[name]; taken {
		return false
	}
	switch view := view.(type) {
	case nil:
		cells[name] = csvCell{}
	case string:
		cells[name] = csvCell{text: view, isText: true}
	case bool, int, int64, uint64:
		cells[name] = csvCell{text: jsonText(view)}
	case float64:
		cells[name] = csvCell{text: jsonText(view), isText: math.IsInf(view, 0)}
	default:
		cells[name] = csvCell{text: jsonText(view), isText: true}
	}
	return true
}
