package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"agentkit/bench/internal/gauge"
)

// adoptOrphans keeps daemons, and the children of processes that have exited, among this process's descendants.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// endOrphans returns when this process has no descendant left, and kills those that outlast grace.
// Every command that was started must have been waited for.
func endOrphans() error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		pids, err := gauge.Family(os.Getpid())
		if err != nil || len(pids) == 1 {
			return err
		}
		if time.Since(began) > patience {
			return fmt.Errorf("processes %v would not end", pids[1:])
		}
		for _, pid := range pids[1:] {
			// This fails for all but children, whose ids cannot pass to another process before they are reaped.
			if ended, err := unix.Wait4(pid, nil, unix.WNOHANG, nil); err == nil && ended == 0 && time.Since(began) > grace {
				_ = unix.Kill(pid, unix.SIGKILL) // the next pass sees whether it worked
			}
		}
	}
}
