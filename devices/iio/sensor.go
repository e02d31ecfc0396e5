package iio

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"agentkit/devices/internal/sysfs"
)

const (
	// A DHT22 fails a good share of its reads, and needs two seconds between them.
	tries    = 3
	retryGap = 2 * time.Second
	// patience bounds one try, for a driver that never answers.
	patience = 10 * time.Second
)

// Sensor reads one value of each of its channels, in the channel's [Channel.Unit], or none
// of them. It holds nothing open, and after an error a later call may succeed.
type Sensor func(context.Context) (map[Channel]float64, error)

// Open checks that device names no more than one sensor, and that it has the
// channels. The sensor may be absent: it is looked up for each reading.
func Open(device string, channels []Channel) (Sensor, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("iio needs Linux, and this is %s: use --sim for a simulated board", runtime.GOOS)
	}
	return open(devicesDir, device, channels)
}

func open(dir, device string, channels []Channel) (Sensor, error) {
	named := func(c sysfs.Candidate) bool { return slices.Contains(c.Names, device) }
	if slices.ContainsFunc(candidates(dir), named) {
		path, err := locate(dir, device)
		if err != nil {
			return nil, err
		}
		for _, channel := range channels {
			if _, _, err := channel.source(path); err != nil {
				return nil, fmt.Errorf("iio device %s: %w", device, err)
			}
		}
	}
	return retrying(sysfs.Cancellable("iio device "+device, func() (map[Channel]float64, error) {
		path, err := locate(dir, device)
		if err != nil {
			return nil, err
		}
		values := make(map[Channel]float64, len(channels))
		for _, channel := range channels {
			if values[channel], err = channel.read(path); err != nil {
				return nil, fmt.Errorf("iio device %s: %w", device, err)
			}
		}
		return values, nil
	})), nil
}

func locate(dir, device string) (string, error) {
	all := candidates(dir)
	if len(all) == 0 {
		return "", fmt.Errorf("no iio device is called %q, and there is no other: load the sensor's kernel driver "+
			"(for a DHT22 on a Raspberry Pi, dtoverlay=dht11,gpiopin=4), or use --sim for a simulated board", device)
	}
	found, err := sysfs.Choose("iio device", device, all)
	return found.Path, err
}

func retrying(read Sensor) Sensor {
	once := func(ctx context.Context) (map[Channel]float64, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("its driver has not answered in %s", patience))
		defer cancel()
		return read(ctx)
	}
	return func(ctx context.Context) (map[Channel]float64, error) {
		for try := 1; ; try++ {
			values, err := once(ctx)
			switch {
			case err == nil:
				return values, nil
			case errors.Is(err, syscall.EBUSY):
				return nil, fmt.Errorf("%w: stop the program that reads its buffer", err)
			case errors.Is(err, syscall.ENXIO):
				return nil, fmt.Errorf("%w: no chip answers, so check its wiring", err)
			case !errors.Is(err, syscall.EIO) && !errors.Is(err, syscall.ETIMEDOUT):
				return nil, err
			case try == tries:
				return nil, fmt.Errorf("%w, in each of %d tries: check the sensor's wiring and its pull-up", err, tries)
			}
			select {
			case <-ctx.Done():
				return nil, err
			case <-time.After(retryGap):
			}
		}
	}
}
