package iio

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/devices/internal/sysfs"
)

// plug adds a device to a folder that stands in for /sys/bus/iio/devices. Each file is "NAME=TEXT".
func plug(t *testing.T, dir, id, parent string, files ...string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), parent, id)
	err := errors.Join(os.MkdirAll(path, 0o700), os.RemoveAll(filepath.Join(dir, id)), os.Symlink(path, filepath.Join(dir, id)))
	for _, file := range files {
		name, text, _ := strings.Cut(file, "=")
		err = errors.Join(err, os.WriteFile(filepath.Join(path, name), []byte(text+"\n"), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}

func TestUnitsAndSharedAttributes(t *testing.T) {
	dir := t.TempDir()
	plug(t, dir, "iio:device0", "1-0068", "name=all",
		"in_temp_input=25080", "in_temp_raw=1", "in_pressure_input=100.653253906", "in_humidityrelative_input=65200",
		"in_temp_object_raw=15000", "in_temp_offset=-13657.5", "in_temp_scale=20",
		"in_voltage0_raw=1000", "in_voltage_scale=0.125", "in_voltage1_raw=1000", "in_voltage1_scale=2",
		"in_voltage0-voltage1_raw=-8", "in_voltage-voltage_scale=0.5",
		"in_accel_x_raw=3", "in_accel_x_offset=-2", "in_accel_scale=0.1", "in_proximity_raw=77")
	want := map[Channel]float64{
		"temp": 25.08, "pressure": 100653.253906, "humidityrelative": 65.2, "temp_object": 26.85, "voltage0": 0.125,
		"voltage1": 2, "voltage1_raw": 1000, "voltage0-voltage1": -0.004, "accel_x": 0.1, "proximity": 77,
	}
	read, err := open(dir, "all", slices.Collect(maps.Keys(want)))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := read(t.Context()); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestMistakesAreFoundAtOpening(t *testing.T) {
	dir := t.TempDir()
	plug(t, dir, "iio:device0", "4.dht11", "name=dht11@4", "in_temp_input=1", "in_voltage0_raw=5")
	plug(t, dir, "iio:device1", "11.dht11", "name=dht11@11", "in_temp_input=2")
	_, err := open(dir, "dht11", []Channel{"temp"})
	wantError(t, err, "dht11 (dht11@4, 4.dht11, iio:device0), dht11 (dht11@11")
	_, err = open(dir, "dht11@4", []Channel{"humidity"})
	wantError(t, err, "no channel humidity: there is temp, voltage0")
	_, err = open(dir, "4.dht11", []Channel{"voltage0"})
	wantError(t, err, "voltage0_raw for the bare count")

	want := []Device{{"iio:device0", "dht11@4", []string{"temp", "voltage0"}}, {"iio:device1", "dht11@11", []string{"temp"}}}
	if got, err := devices(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestASensorComesAndGoes(t *testing.T) {
	dir := t.TempDir()
	read, err := open(dir, "bmp280", []Channel{"temp"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = read(t.Context())
	wantError(t, err, "load the sensor's kernel driver")
	for _, garbage := range []string{"", "nan", "inf", "1e308", "1 2 3 4", strings.Repeat("9", 5000)} {
		plug(t, dir, "iio:device0", "1-0076", "name=bmp280", "in_temp_input="+garbage)
		_, err = read(t.Context())
		wantError(t, err, "not one number")
	}
	plug(t, dir, "iio:device0", "1-0040", "name=htu21", "in_temp_input=1000")
	_, err = read(t.Context())
	wantError(t, err, "there is htu21")
	plug(t, dir, "iio:device1", "1-0076", "name=bmp280", "in_temp_input=2000")
	if got, err := read(t.Context()); err != nil || got["temp"] != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyFailedExchangesAreRetried(t *testing.T) {
	for _, c := range []struct {
		errnos []error
		want   string
	}{
		{[]error{syscall.EIO, syscall.ETIMEDOUT, nil}, "<nil>"},
		{[]error{syscall.EIO, syscall.EIO, syscall.EIO}, "in each of 3 tries"},
		{[]error{syscall.EBUSY}, "buffer"},
		{[]error{syscall.EINVAL}, "invalid argument"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, tried := time.Now(), 0
			_, err := retrying(func(context.Context) (map[Channel]float64, error) {
				tried++
				return nil, c.errnos[tried-1]
			})(t.Context())
			if took := time.Since(start); !strings.Contains(fmt.Sprint(err), c.want) || took != time.Duration(len(c.errnos)-1)*2*time.Second {
				t.Errorf("%v gave %v after %s", c.errnos, err, took)
			}
		})
	}
}

func TestASilentDriverIsAnErrorUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := make(chan struct{})
		read := retrying(sysfs.Cancellable("it", func() (map[Channel]float64, error) {
			<-answer
			return map[Channel]float64{"temp": 1}, nil
		}))
		for range 2 {
			_, err := read(t.Context())
			wantError(t, err, "has not answered in 10s")
		}
		close(answer)
		if got, err := read(t.Context()); err != nil || got["temp"] != 1 {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
