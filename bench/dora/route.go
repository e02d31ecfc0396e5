package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"agentkit/core/client"
	"agentkit/internal/home"
)

// Both sides fall back to a slower route by themselves. These checks keep its figures out of the tables.

// doraShares is the size from which dora uses shared memory.
const doraShares = 4096

// errSlowPath is for a dora flow that sends through its daemon. It does so without a word, and for
// good, if its handshake takes over half a second or it cannot make its pool.
var errSlowPath = errors.New("its messages do not arrive in shared memory, so the comparison would be unfair; it needs idle cores and room in /dev/shm")

// ready returns once a message has passed. For dora, it also checks that it took the fast path.
func (f *flow) ready(size int) error {
	r, err := f.mark(max(size, doraShares), copied)
	if err != nil || f.system != dora {
		return err
	}
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", f.receiver.pid))
	if err == nil && !isShared(string(maps), r.address) {
		return errSlowPath
	}
	return err
}

// isShared reports whether an address is in a shared mapping, by the text of /proc/PID/maps.
func isShared(maps string, address uint64) bool {
	for line := range strings.Lines(maps) {
		var from, to uint64
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &rights); err == nil && from <= address && address < to {
			return strings.HasSuffix(rights, "s")
		}
	}
	return false
}

// checkDirect waits for the receiver to report that its edge has a socket, if it asked for one.
func (f *flow) checkDirect() error {
	if f.system != direct {
		return nil
	}
	state, err := home.Home(f.dir).Pick("")
	if err != nil {
		return err
	}
	c, err := client.Open(f.alive, state, patience)
	if err != nil {
		return err
	}
	defer c.Close()
	for began := time.Now(); time.Since(began) < patience; time.Sleep(50 * time.Millisecond) {
		status, err := c.Status(f.alive)
		if err != nil {
			return err
		}
		for _, n := range status.Nodes {
			if n.ID == receiver && len(n.Inputs) == 1 && n.Inputs[0].Direct {
				return nil
			}
		}
	}
	return errors.New("its messages went over the bus")
}
