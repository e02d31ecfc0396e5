package timeseries

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	day    = 24 * time.Hour
	suffix = ".v1.jsonl"
)

var errDayFull = errors.New("one day's readings fill max_size")

// dayFile is a day's file as it was when it was listed.
type dayFile struct {
	day  time.Time
	size int64
}

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(day) }

func (s *Store) path(day time.Time) string {
	return filepath.Join(s.dir, day.Format(time.DateOnly)+suffix)
}

// days lists the files, oldest first.
func (s *Store) days() ([]dayFile, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []dayFile
	for _, entry := range entries {
		date, ours := strings.CutSuffix(entry.Name(), suffix)
		if day, notADay := time.Parse(time.DateOnly, date); ours && notADay == nil {
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			files = append(files, dayFile{day, info.Size()})
		}
	}
	return files, err
}

// trim removes old days, and makes room for more bytes in the current one. A day that is
// too old stays until enough others follow it, so that one wrong date cannot empty the store.
func (s *Store) trim(now, current time.Time, more int64) error {
	files, err := s.days()
	if err != nil {
		return err
	}
	total := more
	for _, file := range files {
		total += file.size
	}
	for i, file := range files {
		expired := now.Sub(file.day.Add(day)) >= s.limits.Keep && time.Duration(len(files)-i-1)*day >= s.limits.Keep
		if (expired || total > s.limits.MaxSize) && !file.day.Equal(current) {
			if err := os.Remove(s.path(file.day)); err != nil {
				return err
			}
			total -= file.size
		}
	}
	if total > s.limits.MaxSize {
		return fmt.Errorf("%w (%d bytes); raise it, or take fewer", errDayFull, s.limits.MaxSize)
	}
	return nil
}

// appendLine adds a line durably, or else leaves the file as it was.
func appendLine(path string, line []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Sync has reported what Close could
	info, err := file.Stat()
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info.Size() > 0 {
		if _, err := file.ReadAt(last, info.Size()-1); err != nil {
			return err
		}
	}
	if last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	if _, err = file.WriteAt(line, info.Size()); err == nil {
		err = file.Sync()
	}
	if err != nil {
		_ = file.Truncate(info.Size()) // at worst, a damaged line stays
	}
	return err
}
