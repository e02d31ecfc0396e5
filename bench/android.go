package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"agentkit/bench/internal/gauge"
	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/android/ui"
	"agentkit/bridges/uitree"
)

const (
	// A tap may take 1/tapGoal of the adb command's time.
	tapGoal = 3

	targetApp = "bench.target"
)

func measureAndroid(ctx context.Context, l *lab) ([]row, error) {
	sizes, err := l.measureSnapshots(ctx)
	if err != nil {
		return nil, err
	}
	taps, err := l.measureTaps(ctx)
	return append(taps, sizes...), err
}

// measureTaps works one simulated phone through one real adb server, in two ways.
func (l *lab) measureTaps(ctx context.Context) (_ []row, err error) {
	var clicks atomic.Int64
	phone := simphone.New(simphone.Options{Apps: []*simphone.App{{Package: targetApp, Label: "Target", Main: func(a *simphone.Activity) {
		a.Content = widget.Column(widget.Button("Tap", func() { clicks.Add(1) }).With(func(v *widget.View) { v.Height = 2000 }))
	}}}})
	defer func() { err = errors.Join(err, phone.Close()) }()
	if err := phone.Launch(targetApp); err != nil {
		return nil, err
	}
	private, err := adbtest.Launch(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, private.Close()) }()
	daemon, err := private.Serve(ctx, phone, adbd.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, daemon.Close()) }()

	const x, y = 540, 1200
	serial := daemon.Address()
	direct := private.Client().Link(serial)
	ways := []func() error{
		func() error { return ui.Tap(ctx, direct, uitree.Point{X: x, Y: y}) },
		func() error {
			command := private.Command(ctx, "-s", serial, "shell", "input", "tap", strconv.Itoa(x), strconv.Itoa(y))
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("adb shell input tap: %w\n%s", err, output)
			}
			return nil
		},
	}
	millis, err := gauge.InTurns(l.rounds, len(ways), func(way int) (float64, error) { return timeTaps(l.taps, ways[way], &clicks) })
	if err != nil {
		return nil, err
	}
	ratio := gauge.MedianRatio(millis[0], millis[1])
	return []row{
		{what: "Tap, by running `adb shell input tap`", figure: fmt.Sprintf("%.2f ms", gauge.Median(millis[1]))},
		{
			what: "Tap, by AgentKit", figure: fmt.Sprintf("%.2f ms; %.2f × the command", gauge.Median(millis[0]), ratio),
			goal: fmt.Sprintf("≤ 1/%d of the command", tapGoal), met: ratio*tapGoal <= 1,
		},
	}, nil
}

// timeTaps returns the median milliseconds of n taps, each of which must have clicked once when it returns.
func timeTaps(n int, tap func() error, clicks *atomic.Int64) (float64, error) {
	millis := make([]float64, n)
	for i := range millis {
		began := time.Now()
		if err := tap(); err != nil {
			return 0, err
		}
		millis[i] = 1e3 * time.Since(began).Seconds()
		if got := clicks.Swap(0); got != 1 {
			return 0, fmt.Errorf("one tap clicked the button %d times", got)
		}
	}
	return gauge.Median(millis), nil
}
