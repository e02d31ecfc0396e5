// Package timeseries keeps numbers by name and time, in a way that spares an SD card:
// readings gather in memory, a batch is one append, and old ones go by whole files.
//
// A folder holds one file for each UTC day, such as 2026-03-01.v1.jsonl, where v1 is the
// format. Each line is one batch, with times in Unix milliseconds, each after the first
// as a step from the one before:
//
//	{"air.celsius":{"t":[1772323200000,10000],"v":[21.5,21.6]}}
//
// A line that a power cut damaged is passed over, and costs no other.
package timeseries

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	maxSeries    = 256
	maxNameBytes = 200
	// batchSize readings are written without waiting for the next Flush.
	batchSize = 20_000
	// maxPending bounds the readings that wait for a disk that fails, or for the clock.
	maxPending = 10 * batchSize
)

// Reading is one value of a series.
type Reading struct {
	Series string
	Time   time.Time
	Value  float64
}

// Limits say how much a store keeps.
type Limits struct {
	// Keep is the least time for which a reading stays, unless MaxSize is reached first.
	Keep    time.Duration
	MaxSize int64
}

// Store is one folder of readings. It is safe for concurrent use, by one process.
type Store struct {
	dir    string
	limits Limits
	now    func() time.Time

	mu      sync.Mutex
	pending []Reading
	// names holds one copy of each name, for the pending readings to share.
	names map[string]string
}

// Open returns the store in a folder, which is made when it is first written to.
func Open(dir string, limits Limits) *Store {
	return &Store{dir: dir, limits: limits, now: time.Now, names: map[string]string{}}
}

// Add takes a reading that was made just now, whose value must be finite.
func (s *Store) Add(series string, value float64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.names[series]; !known {
		if len(s.names) == maxSeries || len(series) > maxNameBytes {
			return fmt.Errorf("%.40q is not kept: the limits are %d series, and %d bytes in a name", series, maxSeries, maxNameBytes)
		}
		s.names[series] = series
	}
	if len(s.pending) >= maxPending {
		return fmt.Errorf("a reading is lost: %d wait already for the disk, or for the clock to be set", maxPending)
	}
	s.pending = append(s.pending, Reading{s.names[series], s.now(), value})
	if len(s.pending)%batchSize == 0 {
		return s.flush(false)
	}
	return nil
}

// Flush writes what has gathered, and removes what is too old. What it cannot write stays for
// the next time, unless its day is over and full. So does everything while the clock is not set.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flush(false)
}

// Close writes what has gathered, whatever the clock says.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.flush(true)
	if len(s.pending) > 0 {
		return fmt.Errorf("%d readings are lost: %w", len(s.pending), err)
	}
	return err
}

// isSet tells a real time from that of a board which has just booted without a clock.
func isSet(t time.Time) bool { return t.Year() >= 2020 }

// redate corrects, by the monotonic clock, what was taken before the wall clock was set.
func (s *Store) redate(now time.Time) {
	for i, r := range s.pending {
		if !isSet(r.Time) && isSet(now) {
			s.pending[i].Time = now.Add(r.Time.Sub(now))
		}
	}
}

func (s *Store) flush(last bool) error {
	now := s.now()
	if len(s.pending) == 0 || !isSet(now) && !last {
		return nil
	}
	s.redate(now)
	var lost error
	for len(s.pending) > 0 {
		batch, day := s.pending[:min(len(s.pending), batchSize)], dayOf(s.pending[0].Time)
		if next := slices.IndexFunc(batch, func(r Reading) bool { return !dayOf(r.Time).Equal(day) }); next >= 0 {
			batch = batch[:next]
		}
		line, err := encodeBatch(batch)
		if err == nil {
			// Trimming comes first, since it may be what frees a full disk.
			err = s.trim(now, day, int64(len(line)))
		}
		if err == nil {
			err = appendLine(s.path(day), line)
		}
		if errors.Is(err, errDayFull) && !day.Equal(dayOf(now)) {
			// They will never fit, and would keep every later day from being written.
			lost = fmt.Errorf("the last readings of %s are lost: %w", day.Format(time.DateOnly), err)
		} else if err != nil {
			return errors.Join(lost, fmt.Errorf("cannot write the readings: %w", err))
		}
		s.pending = s.pending[len(batch):]
	}
	s.pending = nil
	return lost
}
