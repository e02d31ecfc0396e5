package timeseries

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Selection picks readings.
type Selection struct {
	// Series is asked about each name that is met.
	Series func(name string) bool
	// From and Until are both included.
	From, Until time.Time
}

// Scan visits the selected readings, those not yet written too, and counts the damaged batches
// that it passed over. The order is that of time, unless the clock was set back. It holds up no writer.
func (s *Store) Scan(ctx context.Context, selection Selection, visit func(Reading) error) (damaged int, err error) {
	s.mu.Lock()
	s.redate(s.now())
	pending := slices.Clone(s.pending)
	files, err := s.days()
	s.mu.Unlock()
	if err != nil {
		return 0, err
	}
	from, until := selection.From.UnixMilli(), selection.Until.UnixMilli()
	offer := func(readings []Reading) error {
		for _, r := range readings {
			if at := r.Time.UnixMilli(); from <= at && at <= until {
				if err := visit(Reading{r.Series, time.UnixMilli(at).UTC(), r.Value}); err != nil {
					return err
				}
			}
		}
		return context.Cause(ctx)
	}
	for _, file := range files {
		if file.day.After(selection.Until) || file.day.Before(dayOf(selection.From)) {
			continue
		}
		err := eachLine(s.path(file.day), file.size, func(line []byte) error {
			readings, err := decodeBatch(line, selection.Series)
			if err != nil {
				damaged++
			}
			return offer(readings)
		})
		if err != nil {
			return damaged, err
		}
	}
	return damaged, offer(slices.DeleteFunc(pending, func(r Reading) bool { return !selection.Series(r.Series) }))
}

// eachLine reads no further than size, since what follows was still pending when the scan began.
func eachLine(path string, size int64, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has just expired
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	lines := bufio.NewScanner(io.LimitReader(file, size))
	lines.Buffer(nil, int(min(size+1, 1<<30)))
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
