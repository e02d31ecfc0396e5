//go:build linux

package machines

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// patience bounds every wait. It is only ever used up by a test that fails.
	patience = 60 * time.Second
	poll     = 25 * time.Millisecond
)

// instant is a reading of the kernel's monotonic clock, in milliseconds, as the probes write it.
type instant int64

func now() instant {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &t); err != nil {
		panic(err)
	}
	return instant(t.Nano() / 1e6)
}

func (i instant) add(d time.Duration) instant     { return i + instant(d.Milliseconds()) }
func (i instant) sub(other instant) time.Duration { return time.Duration(i-other) * time.Millisecond }
func (i instant) String() string                  { return fmt.Sprintf("%.3f", float64(i)/1000) }

// pass returns at an instant. It sets the length of a fault, and never stands for a condition.
func pass(to instant) { time.Sleep(to.sub(now())) }

// until returns once try succeeds, or with its last error when patience has run out.
func until(try func() error) error { return within(patience, try) }

func within(limit time.Duration, try func() error) error {
	deadline := time.Now().Add(limit)
	for pause := poll; ; pause = min(2*pause, 10*poll) {
		if err := try(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// replace writes a file that no reader finds half written.
func replace(path, text string) error {
	draft := filepath.Join(filepath.Dir(path), ".draft-"+filepath.Base(path))
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(draft, []byte(text), 0o600), os.Rename(draft, path))
}

// sim returns a path on the machine's simulated board.
func (m *machine) sim(folder, name string) string { return filepath.Join(m.home, "sim", folder, name) }

// The thermostats switch at 30 °C.
const hot, cold = 35, 20

func (m *machine) setTemperature(sensor string, celsius int) error {
	return replace(m.sim("temperature", sensor), strconv.Itoa(celsius))
}

// pin reads a line, which is off until something has opened it.
func (m *machine) pin(line string) bool {
	level, _ := os.ReadFile(m.sim("gpio", line))
	return string(level) == "1\n"
}

func (m *machine) pinIs(line string, on bool) error {
	if m.pin(line) != on {
		return fmt.Errorf("%s of %s: on is %v, want %v", line, m.name, !on, on)
	}
	return nil
}

// mark is a line of a probe's witness file.
type mark struct {
	at    instant
	value int64
}

// age is how old a stamp was when it was witnessed.
func (k mark) age() time.Duration { return k.at.sub(instant(k.value)) }

func appendMark(path string, k mark) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has never been driven
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, int64(k.at), k.value)
	return errors.Join(err, file.Close())
}

// witnessed returns what a probe has written.
func (m *machine) witnessed(id string) (marks []mark) {
	text, _ := os.ReadFile(m.sim("witness", id))
	for line := range strings.Lines(string(text)) {
		at, value, _ := strings.Cut(line, " ")
		value, whole := strings.CutSuffix(value, "\n")
		a, badTime := strconv.ParseInt(at, 10, 64)
		v, badValue := strconv.ParseInt(value, 10, 64)
		if whole && badTime == nil && badValue == nil {
			marks = append(marks, mark{instant(a), v})
		}
	}
	return marks
}

func (m *machine) latest(id string) (last mark) {
	if marks := m.witnessed(id); len(marks) > 0 {
		last = marks[len(marks)-1]
	}
	return last
}

// follows says whether probes stand at a stamp from after an instant.
func (m *machine) follows(since instant, ids ...string) (err error) {
	for _, id := range ids {
		if last := m.latest(id); instant(last.value) <= since {
			err = errors.Join(err, fmt.Errorf("%s has had no command from after %v: it is at %d since %v", id, since, last.value, last.at))
		}
	}
	return err
}

// safe says whether probes stand at 0.
func (m *machine) safe(ids ...string) (err error) {
	for _, id := range ids {
		if last := m.latest(id); last.value != 0 {
			err = errors.Join(err, fmt.Errorf("%s is not safe: it is at %d since %v", id, last.value, last.at))
		}
	}
	return err
}
