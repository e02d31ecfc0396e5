package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"agentkit/devices/gpio"
)

const (
	inputPoll = 10 * time.Millisecond
	maxHertz  = 50_000
)

// wave is what an input's file plays: a level, or pulses if hertz is not 0.
type wave struct {
	high  bool
	hertz float64
}

// input is a line that a file drives.
type input struct {
	*pin
	sense gpio.Sense

	wave          wave
	since, looked time.Time // when the wave began, and when the file was last read
	due           float64   // the share of the wave's next edge that has passed
	last          gpio.Edge
}

// Input claims a line and reads its electrical level, 0 or 1, from gpio/NAME every 10 ms.
// A frequency there, such as 75Hz, plays a square wave. While the file is absent the line
// is where its bias pulls it, or low. Anything else in it plays a failed chip.
func (b Board) Input(sense gpio.Sense) (gpio.Input, error) {
	p, err := b.claimPin("gpio", sense.Name)
	if err != nil {
		return nil, err
	}
	in := &input{pin: p, sense: sense, wave: wave{high: sense.Bias == gpio.PullUp}, looked: time.Now()}
	if in.wave, err = in.read(); err != nil {
		return nil, gpio.AbsentError{Cause: errors.Join(err, p.Close())}
	}
	in.last.On = in.wave.hertz == 0 && in.wave.high != sense.ActiveLow
	return in, nil
}

func (in *input) On() (bool, error) { return in.last.On, nil }

func (in *input) Edges(ctx context.Context) ([]gpio.Edge, error) {
	for {
		if edges, err := in.look(); err != nil {
			return nil, err
		} else if edges > 0 {
			in.last = gpio.Edge{On: in.last.On != (edges%2 == 1), Sequence: in.last.Sequence + edges}
			return []gpio.Edge{in.last}, nil
		}
		select {
		case <-time.After(inputPoll):
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// look returns how many edges there have been since the last look.
func (in *input) look() (edges uint32, err error) {
	w, err := in.read()
	if err != nil {
		return 0, err
	}
	now := time.Now()
	if w != in.wave {
		in.wave, in.since, in.looked, in.due = w, now, now, 0
	}
	elapsed := now.Sub(in.looked)
	in.looked = now
	switch {
	case w.hertz == 0 && (w.high != in.sense.ActiveLow) != in.last.On && now.Sub(in.since) >= in.sense.Debounce:
		edges = 1
	case 2*w.hertz*in.sense.Debounce.Seconds() <= 1: // as in the kernel, debounce swallows a faster wave
		in.due += 2 * w.hertz * elapsed.Seconds()
		edges = uint32(in.due)
		in.due -= float64(edges)
	}
	return edges, nil
}

func (in *input) read() (wave, error) {
	data, err := readSmallFile(in.path)
	if errors.Is(err, fs.ErrNotExist) {
		return wave{high: in.sense.Bias == gpio.PullUp}, nil
	}
	if err != nil {
		return wave{}, fmt.Errorf("simulated line %s: %w", in.name, err)
	}
	text := strings.TrimSpace(decode(data))
	if text == "" { // a shell empties the file before it writes
		return in.wave, nil
	}
	w, ok := parseWave(text)
	if !ok {
		return wave{}, fmt.Errorf("%s holds %.32q, which is not a level: write 0, 1 or a frequency up to %dHz there, or delete it", in.path, text, maxHertz)
	}
	return w, nil
}

func parseWave(text string) (w wave, ok bool) {
	if text == "0" || text == "1" {
		return wave{high: text == "1"}, true
	}
	number, ok := strings.CutSuffix(strings.ToLower(text), "hz")
	hertz, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return wave{hertz: hertz}, ok && err == nil && hertz > 0 && hertz <= maxHertz
}
