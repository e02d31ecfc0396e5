package thermometer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// fakeSys is a folder that stands in for /sys.
type fakeSys struct {
	t    *testing.T
	root string
}

func newSys(t *testing.T, files map[string]string) fakeSys {
	sys := fakeSys{t, t.TempDir()}
	for name, text := range files {
		sys.write(name, text)
	}
	return sys
}

func (s fakeSys) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text+"\n"), 0o600)); err != nil {
		s.t.Fatal(err)
	}
}

func (s fakeSys) remove(name string) {
	s.t.Helper()
	if err := os.RemoveAll(filepath.Join(s.root, name)); err != nil {
		s.t.Fatal(err)
	}
}

func (s fakeSys) open(driver, device string) Probe {
	s.t.Helper()
	probe, err := open(s.root, driver, device)
	if err != nil {
		s.t.Fatalf("opening %s %q: %v", driver, device, err)
	}
	return probe
}

func (s fakeSys) wantOpenError(driver, device, want string) {
	s.t.Helper()
	if _, err := open(s.root, driver, device); err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("opening %s %q: %v; want an error with %q", driver, device, err, want)
	}
}

func wantReading(t *testing.T, probe Probe, want float64) {
	t.Helper()
	if got, err := probe.Read(t.Context()); got.Celsius != want || err != nil {
		t.Errorf("read %v, %v; want %v", got, err, want)
	}
}

func wantReadError(t *testing.T, probe Probe, want string) {
	t.Helper()
	if got, err := probe.Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("read %v, %v; want an error with %q", got, err, want)
	}
}

func TestAbsentSubsystemsNameTheFix(t *testing.T) {
	sys := newSys(t, nil)
	sys.wantOpenError("ds18b20", "", "dtoverlay=w1-gpio")
	for _, driver := range []string{"ds18b20", "hwmon", "thermal"} {
		sys.wantOpenError(driver, "", "--sim")
	}
	sys.wantOpenError("dht22", "", "ds18b20, hwmon or thermal")
}

func TestAHungReadIsAbandonedAndNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		unblock := make(chan struct{})
		probe := newProbe(func() (float64, error) {
			n := started.Add(1)
			<-unblock
			return float64(n), nil
		})
		for range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			_, err := probe.Read(ctx)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a hung read gave %v", err)
			}
		}
		close(unblock)
		wantReading(t, probe, 2) // Fresh, and only the second to reach the kernel.
	})
}

func TestListGivesNamesThatSelectOneSensor(t *testing.T) {
	sys := newSys(t, map[string]string{
		"bus/w1/devices/28-0316a2794bff/name": "",
		"class/hwmon/hwmon0/name":             "lm75", "class/hwmon/hwmon0/temp1_input": "1",
		"class/hwmon/hwmon1/name": "lm75", "class/hwmon/hwmon1/temp1_input": "2",
		"class/thermal/thermal_zone0/type": "cpu-thermal",
	})
	want := []Sensor{{"ds18b20", "28-0316a2794bff"}, {"hwmon", "hwmon0"}, {"hwmon", "hwmon1"}, {"thermal", "cpu-thermal"}}
	if got := list(sys.root); !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}
