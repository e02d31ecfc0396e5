package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"agentkit/internal/process"
)

// Guard is the whole of the guardian process. It follows the supervisor's wards on
// standard input. When that ends, as it does however the supervisor dies, it kills
// their processes and makes the actuators safe.
//
// The kernel's parent-death signal cannot do this: it follows a thread and not the
// process, misses grandchildren, and leaves a frozen node's pin on.
func Guard(ctx context.Context, marker, lockPath string) error {
	// Caught rather than ignored, which children would inherit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	// The flow's next guardian, and so its nodes, wait here until this one is done.
	lock := flock.New(lockPath)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := fmt.Println("ready"); err != nil {
		return err
	}

	known := wards{}
	for orders := json.NewDecoder(os.Stdin); ; {
		var change ward
		if orders.Decode(&change) != nil {
			break
		}
		known.apply(change)
	}

	family, trees := &process.Family{Marker: marker}, map[string]int{}
	for name, w := range known {
		trees[name] = w.PID
	}
	family.Kill(trees)
	var running sync.WaitGroup
	failures := make(chan error, len(known))
	for name, w := range known {
		if w.Safe != nil {
			running.Go(func() {
				if err := w.Safe.run(context.WithoutCancel(ctx), family); err != nil {
					failures <- fmt.Errorf("node %q MAY STILL BE ON, as it could not be made safe: %w", name, err)
				}
			})
		}
	}
	running.Wait()
	close(failures)
	var err error
	for failure := range failures {
		err = errors.Join(err, failure)
	}
	return err
}
