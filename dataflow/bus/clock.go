package bus

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// BeaconInterval is the longest that a node that takes commands goes without
	// showing its clock. Beacons are most of what an idle flow does, and one of
	// these falls midway between the supervisor's heartbeats, whose answers carry one too.
	BeaconInterval = 520 * time.Millisecond
	// commandLifetime is the oldest beacon that a command may echo.
	commandLifetime = time.Second
)

// ErrTooOld refuses a command whose beacon has expired.
var ErrTooOld = fmt.Errorf("it may be more than %s old", commandLifetime)

// Clock lets a receiver tell fresh commands from stale ones by its own monotonic
// time alone. Senders echo its latest beacon, so a command is at most as old as that.
type Clock struct {
	boot  uint64
	start time.Time
	epoch atomic.Uint64
}

// NewClock starts the clock of one process.
func NewClock() *Clock {
	return &Clock{boot: newBoot(), start: time.Now()}
}

// Boot tells this process from earlier ones of the same node.
func (c *Clock) Boot() uint64 { return c.boot }

// SetEpoch voids every beacon given out under another epoch.
func (c *Clock) SetEpoch(epoch uint64) { c.epoch.Store(epoch) }

// Epoch returns the epoch that was last set.
func (c *Clock) Epoch() uint64 { return c.epoch.Load() }

// CheckMessage is Check for a command on a wire, whose cause may be older than itself.
func (c *Clock) CheckMessage(e *pb.Envelope) error {
	if e.GetLate() > 0 && e.GetEpoch() < c.Epoch() {
		return errors.New("it came late from another machine, or stems from a message that did")
	}
	if err := c.Check(e.GetBeacons()...); err != nil {
		return err
	}
	if e.GetEpoch() < c.Epoch() {
		return errors.New("it stems from a message sent before a halt or resume")
	}
	return nil
}

// adopt gives a message from another machine, where epochs are counted apart, an
// epoch of this one: the current one if it is fresh, and otherwise none.
func (c *Clock) adopt(e *pb.Envelope) {
	e.Epoch = 0
	switch beacon := c.own(e.GetBeacons()); {
	case beacon == nil || c.expired(beacon) || beacon.GetUptimeNanos() < 0: // dated back to before the start
		e.Late = 1
	case beacon.GetEpoch() == c.Epoch():
		e.Epoch = beacon.GetEpoch()
	}
}

// Beacon reads the clock.
func (c *Clock) Beacon() *pb.Beacon {
	return &pb.Beacon{Boot: c.boot, Epoch: c.epoch.Load(), UptimeNanos: int64(time.Since(c.start))}
}

// Check says why a command that echoes these beacons must not be carried out.
func (c *Clock) Check(beacons ...*pb.Beacon) error {
	switch beacon := c.own(beacons); {
	case beacon == nil:
		return errors.New("it was sent before this node started")
	case beacon.GetEpoch() != c.Epoch():
		return errors.New("it was sent before a halt or resume")
	case c.expired(beacon):
		return ErrTooOld
	}
	return nil
}

func (c *Clock) own(beacons []*pb.Beacon) *pb.Beacon {
	for _, beacon := range beacons {
		if beacon.GetBoot() == c.boot {
			return beacon
		}
	}
	return nil
}

func (c *Clock) expired(beacon *pb.Beacon) bool {
	age := time.Since(c.start) - time.Duration(beacon.GetUptimeNanos())
	return age < 0 || age > commandLifetime
}
