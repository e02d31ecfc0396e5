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

	"agentkit/devices/thermometer"
)

const (
	driftMiddle = 30.0
	driftSwing  = 4.0
	driftPeriod = 10 * time.Second
	// driftLead is how long after opening the drift first rises through its
	// middle: a thermostat is seen off, then on, without a wait.
	driftLead = driftPeriod / 8

	absoluteZero = -273.15
	maxFileBytes = 256
)

// probe is a thermometer whose value is a file.
type probe struct {
	path   string
	opened time.Time
}

// Thermometer returns a probe that reads degrees Celsius from
// temperature/NODE_ID. While that file is absent, the value drifts between 26
// and 34 every 10 seconds, starting near 27 and rising. A file that holds
// anything but one number gives an error, which is how to play a failed sensor.
func (b Board) Thermometer(nodeID string) (thermometer.Probe, error) {
	path, err := b.file("temperature", nodeID)
	if err != nil {
		return nil, err
	}
	return &probe{path: path, opened: time.Now()}, nil
}

func (p *probe) Read(ctx context.Context) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	data, err := readSmallFile(p.path)
	if errors.Is(err, fs.ErrNotExist) {
		return drift(time.Since(p.opened)), nil
	}
	if err != nil {
		return 0, fmt.Errorf("simulated thermometer: %w", err)
	}
	text := strings.TrimSpace(decode(data))
	celsius, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(celsius) || math.IsInf(celsius, 0) || celsius < absoluteZero {
		return 0, fmt.Errorf("%s holds %.32q, which is not a temperature: write degrees Celsius there, such as 21.5, or delete it", p.path, text)
	}
	return celsius, nil
}

func drift(elapsed time.Duration) float64 {
	angle := 2 * math.Pi * float64(elapsed-driftLead) / float64(driftPeriod)
	return math.Round(10*(driftMiddle+driftSwing*math.Sin(angle))) / 10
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
		return nil, fmt.Errorf("%s is longer than %d bytes: it should hold one number", path, maxFileBytes)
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
