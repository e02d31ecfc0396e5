package clib

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agentkit/bridges/clib/wire"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// maxCallLog is the size at which calls.log starts again.
const maxCallLog = 1 << 20

type simulated struct {
	dir string
	mu  sync.Mutex
}

// Simulate returns a simulated library, which loads nothing. It appends each call to
// calls.log in dir. SYMBOL.json there gives a function's result, where absent fields
// are zero, or a number, which is the status of a function that has one.
func Simulate(dir string) (Library, error) {
	return &simulated{dir: dir}, os.MkdirAll(dir, 0o700)
}

func (s *simulated) Call(f *Function, params any) (map[string]any, error) {
	if _, err := f.prepare(params, new(handle)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.record(f, params); err != nil {
		return nil, err
	}
	path := filepath.Join(s.dir, f.Symbol+".json")
	played, err := readPlayed(path)
	if err != nil {
		return nil, fmt.Errorf("simulated library: %s: %w", path, err)
	}
	if status, ok := played.(int); ok && (f.Returns == typeStatus || f.Returns == typeCount) {
		if err := f.checkStatus(int32(status)); err != nil {
			return nil, err
		}
		played = nil
	}
	result := map[string]any{}
	for name, field := range f.Result.Properties {
		result[name] = map[string]any{"boolean": false, "string": "", "integer": 0, "number": 0}[field.Type]
	}
	fields, ok := played.(map[string]any)
	if !ok && played != nil {
		fields = map[string]any{returnedField: played}
	}
	for name, v := range fields {
		result[name] = v
	}
	if _, problems := schema.Check(f.Result, result); len(problems) > 0 {
		return nil, fmt.Errorf("simulated library: %s: %w", path, problems[0])
	}
	return result, nil
}

// readPlayed returns nil for a file that is absent, or empty as it is while a shell writes it.
func readPlayed(path string) (any, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4*wire.MaxData))
	if err != nil || strings.TrimSpace(string(text)) == "" {
		return nil, err
	}
	return value.FromJSON(text).View()
}

func (s *simulated) record(f *Function, params any) error {
	checked, _ := schema.Check(f.Params, params) // prepare has accepted them
	text, err := json.Marshal(checked)
	if err != nil {
		return err
	}
	path, flags := filepath.Join(s.dir, "calls.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxCallLog {
		flags |= os.O_TRUNC
	}
	log, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(log, "%s %s\n", f.Symbol, text)
	return errors.Join(err, log.Close())
}

func (s *simulated) Interrupt(f *Function, _ time.Duration) error {
	_, err := s.Call(f, nil)
	return err
}

func (*simulated) Watch(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (*simulated) Ended() bool { return false }

func (*simulated) Close() error { return nil }
