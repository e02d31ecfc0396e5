// Package sheet adds rows to CSV files that people open, and save again, in a
// spreadsheet. It follows the way in which a file is written, and changes nothing
// that the file holds.
package sheet

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Batch is rows to add.
type Batch struct {
	Rows []map[string]Cell
	// Columns chooses the fields to write, and their order in a new file. If it is
	// empty, all are written, in order of name.
	Columns []string
	// Key, if set, names the column by which a row that is there already is skipped.
	Key string
}

// Check says what is wrong with the batch, whatever file it is for.
func (b Batch) Check() error {
	if len(b.Rows) == 0 {
		return nil
	}
	columns := b.columns()
	if len(columns) == 0 {
		return errors.New("the rows have no fields")
	}
	for i, name := range columns {
		if identity(name) == "" || slices.Contains(columns[:i], name) || strings.ContainsAny(name, "\x00\r\n") {
			return fmt.Errorf("the column name %q is blank, repeated or not one line", name)
		}
	}
	if b.Key != "" && !slices.Contains(columns, b.Key) {
		return fmt.Errorf("the key %q is not among the columns %q", b.Key, columns)
	}
	for i, row := range b.Rows {
		if b.Key != "" && identity(row[b.Key].Text) == "" {
			return fmt.Errorf("row %d has no value for the key %q", i+1, b.Key)
		}
		if !slices.ContainsFunc(columns, func(name string) bool { _, ok := row[name]; return ok }) {
			return fmt.Errorf("row %d has none of the columns %q", i+1, columns)
		}
	}
	return nil
}

func (b Batch) columns() []string {
	if len(b.Columns) > 0 {
		return b.Columns
	}
	names := map[string]Cell{}
	for _, row := range b.Rows {
		maps.Copy(names, row)
	}
	return slices.Sorted(maps.Keys(names))
}

// AppendTo returns a file's content with the rows added, and how many those are.
// The batch must have passed [Batch.Check]. An error says why the file cannot take it.
func (b Batch) AppendTo(content []byte) (_ []byte, added int, _ error) {
	if len(b.Rows) == 0 {
		return content, 0, nil
	}
	columns := b.columns()
	t, err := parse(content, columns)
	if err != nil {
		return nil, 0, err
	}
	var lines strings.Builder
	at := map[string]int{}
	for i, name := range columns {
		if at[name] = i; t.header != nil {
			at[name] = positions(t.header, name)[0]
		}
	}
	if t.header == nil {
		t.header, content = columns, []byte(utf8Mark)
		lines.WriteString(t.line(columns))
	}
	seen, rounded := map[string]bool{}, ""
	for _, row := range t.rows {
		if b.Key != "" && at[b.Key] < len(row) {
			key := identity(unguard(row[at[b.Key]]))
			if seen[key] = true; isRounded(key) {
				rounded = key
			}
		}
	}
	comma := t.decimalComma()
	for _, row := range b.Rows {
		cells := make([]string, len(t.header))
		for name, i := range at {
			if cells[i] = strings.ReplaceAll(row[name].Text, "\x00", "\uFFFD"); comma && row[name].Number {
				cells[i] = strings.Replace(cells[i], ".", ",", 1)
			}
		}
		if b.Key != "" {
			key := identity(cells[at[b.Key]])
			// A spreadsheet writes a number with its own decimal sign, even one that came as text.
			if seen[key] || seen[identity(row[b.Key].Text)] || comma && isNumber(key) && seen[strings.Replace(key, ".", ",", 1)] {
				continue
			}
			if rounded != "" && len(key) > 11 && isNumber(key) {
				return nil, 0, fmt.Errorf("a spreadsheet has rounded the keys in column %q, as in %s, so duplicates cannot be told; restore them as text", b.Key, rounded)
			}
			seen[key] = true
		}
		lines.WriteString(t.line(cells))
		added++
	}
	if added == 0 {
		return content, 0, nil
	}
	return t.extend(content, lines.String()), added, nil
}
