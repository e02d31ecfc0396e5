package system

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"agentkit/devices/internal/sysfs"
)

// minCPUWindow is long enough for the kernel's 10 ms ticks to give a useful share.
const minCPUWindow = 200 * time.Millisecond

// cpuGauge turns the counters in /proc/stat into a share of the time between readings.
type cpuGauge struct {
	at          time.Time
	busy, total float64
	percent     float64
}

// read repeats its last answer within minCPUWindow of it. The first waits that long.
func (g *cpuGauge) read(ctx context.Context, f files) (float64, error) {
	if g.at.IsZero() {
		if err := g.sample(f); err != nil {
			return 0, err
		}
		select {
		case <-time.After(minCPUWindow):
		case <-ctx.Done():
			g.at = time.Time{}
			return 0, ctx.Err()
		}
	}
	var err error
	if time.Since(g.at) >= minCPUWindow {
		err = g.sample(f)
	}
	return g.percent, err
}

func (g *cpuGauge) sample(f files) error {
	// user, nice, system, idle, iowait, irq, softirq, steal. Guest time is within user.
	ticks, err := readNumbers(f.path("proc/stat"), "cpu ", 8)
	if err != nil {
		return err
	}
	total := 0.0
	for _, n := range ticks {
		total += n
	}
	busy := total - ticks[3] - ticks[4]
	*g = cpuGauge{at: time.Now(), busy: busy, total: total, percent: percent(busy-g.busy, total-g.total)}
	return nil
}

func readProc(f files, r *Reading) error {
	load, loadErr := readNumbers(f.path("proc/loadavg"), "", 3)
	uptime, uptimeErr := readNumbers(f.path("proc/uptime"), "", 1)
	total, totalErr := readNumbers(f.path("proc/meminfo"), "MemTotal:", 1)
	available, availableErr := readNumbers(f.path("proc/meminfo"), "MemAvailable:", 1)
	if err := errors.Join(loadErr, uptimeErr, totalErr, availableErr); err != nil {
		return err
	}
	r.Load1, r.Load5, r.Load15, r.Uptime = load[0], load[1], load[2], uptime[0]
	r.MemoryPercent, r.MemoryAvailable = percent(total[0]-available[0], total[0]), uint64(available[0])<<10
	return nil
}

// readNumbers sees only the first lines of a file, which hold all that is wanted.
func readNumbers(path, label string, count int) ([]float64, error) {
	text, err := sysfs.Read(path)
	if err != nil {
		return nil, err
	}
	numbers := parseNumbers(text, label)
	if len(numbers) < count {
		return nil, fmt.Errorf("%s lacks %d numbers after %q: is /proc mounted?", path, count, label)
	}
	return numbers[:count], nil
}

// parseNumbers returns the counts that follow label on the first line that starts with it.
func parseNumbers(text, label string) (numbers []float64) {
	for line := range strings.Lines(text) {
		rest, ok := strings.CutPrefix(line, label)
		if !ok {
			continue
		}
		for field := range strings.FieldsSeq(rest) {
			n, err := strconv.ParseFloat(field, 64)
			if err != nil || math.IsNaN(n) || n < 0 || n > math.MaxUint64 {
				break
			}
			numbers = append(numbers, n)
		}
		break
	}
	return numbers
}

// percent rounds to a tenth. It clamps, since the kernel's iowait can run backwards.
func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(math.Round(1000*part/whole)/10, 0), 100)
}
