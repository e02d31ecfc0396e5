package sim_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/devices/sim"
	"agentkit/devices/thermometer"
)

func openProbe(t *testing.T) (probe thermometer.Probe, path string) {
	t.Helper()
	board := t.TempDir()
	probe, err := sim.Board(board).Thermometer("sensor", thermometer.Chip{})
	must(t, err)
	return probe, filepath.Join(board, "temperature", "sensor")
}

func TestWhatShellsWriteIsRead(t *testing.T) {
	probe, path := openProbe(t)
	for text, want := range map[string]float64{
		"32.5":                           32.5,
		"\t-4 \n":                        -4,
		"0\n":                            0,
		"\ufeff21.5\r\n":                 21.5,
		"\xff\xfe2\x007\x00\r\x00\n\x00": 27,
		"\xfe\xff\x002\x009":             29,
	} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if got, err := probe.Read(t.Context()); got.Celsius != want || err != nil {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestAnythingElseIsAnErrorThatNamesTheFile(t *testing.T) {
	probe, path := openProbe(t)
	wantError := func(what string) {
		t.Helper()
		if got, err := probe.Read(t.Context()); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%.20q = %v, %v; want an error that names the file", what, got, err)
		}
	}
	for _, text := range []string{"", "\n", "hot", "21,5", "1 2", "NaN", "-Inf", "1e999", "-300", "\xff\xfe", "1." + strings.Repeat("0", 1000)} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		wantError(text)
	}
	must(t, os.Remove(path))
	must(t, os.Mkdir(path, 0o700))
	wantError("a folder")
}

func TestWithoutAFileTheValueDrifts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(7 * time.Second) // The drift starts at opening, not at some epoch.
		probe, _ := openProbe(t)
		const perSecond = 20
		var samples []float64
		for range 20 * perSecond {
			reading, err := probe.Read(t.Context())
			must(t, err)
			samples = append(samples, reading.Celsius)
			time.Sleep(time.Second / perSecond)
		}
		if samples[0] >= 28 || samples[2*perSecond] <= 30 {
			t.Errorf("it starts at %v and is %v after 2 s; want below 28, then above 30", samples[0], samples[2*perSecond])
		}
		if low, high := slices.Min(samples), slices.Max(samples); low != 26 || high != 34 {
			t.Errorf("it ranges from %v to %v; want 26 to 34", low, high)
		}
		if !slices.Equal(samples[:10*perSecond], samples[10*perSecond:]) {
			t.Errorf("it does not repeat after 10 s: %v", samples)
		}
	})
}
