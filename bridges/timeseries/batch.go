package timeseries

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// column is one series within a batch.
type column struct {
	Steps  []int64   `json:"t"`
	Values []float64 `json:"v"`
	latest int64
}

func encodeBatch(readings []Reading) ([]byte, error) {
	columns := map[string]*column{}
	for _, r := range readings {
		c := columns[r.Series]
		if c == nil {
			c = &column{}
			columns[r.Series] = c
		}
		c.Steps, c.Values = append(c.Steps, r.Time.UnixMilli()-c.latest), append(c.Values, r.Value)
		c.latest = r.Time.UnixMilli()
	}
	line, err := json.Marshal(columns)
	return append(line, '\n'), err
}

// decodeBatch returns the readings of the wanted series, in order of time.
func decodeBatch(line []byte, wanted func(series string) bool) ([]Reading, error) {
	var columns map[string]json.RawMessage
	if err := json.Unmarshal(line, &columns); err != nil {
		return nil, err
	}
	var readings []Reading
	for series, text := range columns {
		if !wanted(series) {
			continue
		}
		var c column
		if err := json.Unmarshal(text, &c); err != nil {
			return nil, err
		} else if len(c.Steps) != len(c.Values) {
			return nil, errors.New("times and values differ in number")
		}
		for i, step := range c.Steps {
			c.latest += step
			readings = append(readings, Reading{series, time.UnixMilli(c.latest), c.Values[i]})
		}
	}
	slices.SortStableFunc(readings, func(a, b Reading) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Series, b.Series)) })
	return readings, nil
}
