package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	driftPeriod = 10 * time.Second
	// driftLead is how long after opening the drift first rises through its
	// middle: a thermostat is seen off, then on, without a wait.
	driftLead = driftPeriod / 8

	maxFileBytes = 256
)

// A quantity is something that a simulated sensor measures.
type quantity struct {
	// name and unit complete "which is not ...: write ...".
	name, unit      string
	lowest, highest float64
	// While the file is absent, the value drifts by swing around middle, in steps of 1/steps.
	middle, swing, steps float64
}

// gauge is a sensor whose value is a file. A file that holds anything but one possible
// number gives an error, which is how to play a failed sensor.
type gauge struct {
	quantity
	path   string
	opened time.Time
}

func (b Board) gauge(folder, name string, q quantity) (*gauge, error) {
	path, err := b.file(folder, name)
	if err != nil {
		return nil, err
	}
	return &gauge{quantity: q, path: path, opened: time.Now()}, nil
}

func (g *gauge) read(ctx context.Context) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	data, err := readSmallFile(g.path)
	if errors.Is(err, fs.ErrNotExist) {
		angle := 2 * math.Pi * float64(time.Since(g.opened)-driftLead) / float64(driftPeriod)
		return math.Round(g.steps*(g.middle+g.swing*math.Sin(angle))) / g.steps, nil
	}
	if err != nil {
		return 0, fmt.Errorf("simulated sensor: %w", err)
	}
	text := strings.TrimSpace(decode(data))
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || value < g.lowest || value > g.highest {
		return 0, fmt.Errorf("%s holds %.32q, which is not %s: write %s, or delete it", g.path, text, g.name, g.unit)
	}
	return value, nil
}

func readSmallFile(path string) ([]byte, error) {
	// Opening a named pipe would block beyond the reach of a context.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is longer than %d bytes: it should hold one short value", path, maxFileBytes)
	}
	return data, err
}

// decode undoes a byte order mark, and the UTF-16 that Windows PowerShell's
// ">" writes.
func decode(data []byte) string {
	var high, low int
	switch text := string(data); {
	case strings.HasPrefix(text, "\xff\xfe"):
		high = 1
	case strings.HasPrefix(text, "\xfe\xff"):
		low = 1
	default:
		return strings.TrimPrefix(text, "\ufeff")
	}
	var text strings.Builder
	for i := 2; i+1 < len(data); i += 2 {
		text.WriteRune(rune(data[i+high])<<8 | rune(data[i+low]))
	}
	return text.String()
}
