package service

import (
	"context"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

const (
	// readyWait bounds the wait for slow nodes, which the supervisor's own limits look after.
	readyWait     = 20 * time.Second
	readyPoll     = 50 * time.Millisecond
	lastProbeWait = time.Second
	// feedsPerPeriod lets two probes in a row fail before the watchdog acts.
	feedsPerPeriod = 4
)

// Probes ask the running flow or daemon. One that hangs leaves the watchdog unfed.
type Probes struct {
	// Started reports whether the nodes have started, and none is failing.
	Started func(context.Context) bool
	// Alive returns nil if the supervisor answers.
	Alive func(context.Context) error
}

// Attend tells systemd when the nodes have started, and then feeds its watchdog for as
// long as the supervisor answers. stopping ends that, and tells systemd that the process
// is on its way out. Without systemd, nothing is done. warn is given each failure.
func Attend(probes Probes, warn func(error)) (stopping func()) {
	notify := func(state string) (heard bool) {
		heard, err := daemon.SdNotify(false, state)
		if err != nil {
			warn(err)
		}
		return heard
	}
	if !notify("STATUS=Starting the nodes") {
		return func() {}
	}
	period, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		warn(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var attending sync.WaitGroup
	attending.Go(func() {
		awaitStart(ctx, probes.Started)
		// A flow that has already ended well was ready too, or systemd would run it again as a failure.
		last, cancel := context.WithTimeout(context.Background(), lastProbeWait)
		defer cancel()
		if ctx.Err() == nil || probes.Started(last) {
			notify(daemon.SdNotifyReady + "\nSTATUS=Running")
		}
	})
	if period > 0 {
		// This does not wait for the start: after a deploy, the watchdog already runs.
		attending.Go(func() {
			every(ctx, period/feedsPerPeriod, func(turn context.Context) {
				if err := probes.Alive(turn); err == nil {
					notify(daemon.SdNotifyWatchdog)
				} else if ctx.Err() == nil {
					warn(err)
				}
			})
		})
	}
	return func() {
		cancel()
		attending.Wait()
		notify(daemon.SdNotifyStopping + "\nSTATUS=Stopping")
	}
}

func awaitStart(ctx context.Context, started func(context.Context) bool) {
	ctx, cancel := context.WithTimeout(ctx, readyWait)
	defer cancel()
	for !started(ctx) {
		select {
		case <-time.After(readyPoll):
		case <-ctx.Done():
			return
		}
	}
}

// every calls do at once and then at each interval, and gives it that long.
func every(ctx context.Context, interval time.Duration, do func(context.Context)) {
	for ctx.Err() == nil {
		turn, cancel := context.WithTimeout(ctx, interval)
		do(turn)
		<-turn.Done()
		cancel()
	}
}
