package history

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"agentkit/bridges/folder"
	"agentkit/bridges/sheet"
	"agentkit/bridges/timeseries"
	"agentkit/dataflow/node"
)

const (
	maxExport = 32 << 20
	// maxRows is what a spreadsheet shows below a header.
	maxRows = 1<<20 - 1
)

type exportParams struct {
	Path   string   `json:"path" required:"true" doc:"The file, below the node's folder"`
	Series []string `json:"series" doc:"The series or inputs to write (default: all)"`
	span
	Every time.Duration `json:"every" doc:"Write one row of means for each such period (default: each reading)"`
}

type exportResult struct {
	Path string `json:"path" doc:"The file's absolute path"`
	Rows int    `json:"rows" doc:"How many rows follow the header"`
	caveat
}

func (a archive) export(ctx context.Context, p exportParams) (result exportResult, err error) {
	selection, err := a.selection(p.span)
	if err != nil {
		return result, err
	}
	if result.Path, err = a.exports.Locate(p.Path); err != nil {
		return result, fileError(p.Path, err)
	}
	known, _, err := a.names(ctx, selection)
	if err != nil {
		return result, err
	}
	t, err := newTable(known, p.Series, p.Every)
	if err != nil {
		return result, err
	}
	selection.Series = func(name string) bool { _, ok := t.columns[name]; return ok }
	if result.caveat, err = a.scan(ctx, selection, t.add); err == nil {
		err = t.endRow()
	}
	if err != nil {
		return result, err
	}
	result.Rows = t.rows
	return result, fileError(p.Path, a.exports.Write(p.Path, t.text))
}

func fileError(path string, err error) error {
	class := node.Transient
	switch {
	case err == nil:
		return nil
	case errors.Is(err, folder.ErrOutside), errors.Is(err, folder.ErrProtected):
		class = node.Denied
	case errors.Is(err, folder.ErrNotFile):
		class = node.Invalid
	}
	return node.Errorf(class, "%s: %w", path, err)
}

// table turns readings that come in order of time into CSV.
type table struct {
	columns map[string]int
	every   time.Duration
	text    []byte
	rows    int

	at  time.Time
	row []point
}

func newTable(known, asked []string, every time.Duration) (*table, error) {
	if len(asked) == 0 {
		asked = known
	}
	// The byte order mark makes a spreadsheet read the names as UTF-8.
	t := &table{columns: map[string]int{}, every: every, text: []byte("\uFEFFtime_utc")}
	for _, name := range asked {
		if !slices.ContainsFunc(known, func(series string) bool { return covers(name, series) }) {
			return nil, noSeries(name, known)
		}
		for _, series := range known {
			if _, taken := t.columns[series]; !taken && covers(name, series) {
				t.columns[series] = len(t.columns)
				t.text = append(t.text, ","+sheet.Field(series)...)
			}
		}
	}
	t.text, t.row = append(t.text, "\r\n"...), make([]point, len(t.columns))
	return t, nil
}

func (t *table) add(r timeseries.Reading) error {
	at, cell := r.Time.Truncate(t.every), &t.row[t.columns[r.Series]]
	if !at.Equal(t.at) || t.every == 0 && cell.count > 0 {
		if err := t.endRow(); err != nil {
			return err
		}
	}
	t.at = at
	cell.merge(pointOf(r))
	return nil
}

func (t *table) endRow() error {
	if t.at.IsZero() {
		return nil
	}
	t.text = t.at.AppendFormat(t.text, "2006-01-02 15:04:05.999")
	for _, cell := range t.row {
		if t.text = append(t.text, ','); cell.count > 0 {
			t.text = strconv.AppendFloat(t.text, cell.Value, 'g', 15, 64)
		}
	}
	t.text, t.rows = append(t.text, "\r\n"...), t.rows+1
	clear(t.row)
	if t.rows > maxRows || len(t.text) > maxExport {
		return node.Errorf(node.Invalid, "the file would pass %d rows or %d MiB: shorten the time, or add a period such as every=1m", maxRows, maxExport>>20)
	}
	return nil
}
