package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Direction is a set of the two ways along a cable.
type Direction int

// The ways along a cable, from its hub to its board and back.
const (
	ToBoard Direction = 1 << iota
	ToHub
	BothWays = ToBoard | ToHub
)

func (d Direction) String() string {
	return [...]string{ToBoard: "to the board", ToHub: "to the hub", BothWays: "both ways"}[d]
}

// ports names the bridge's ports that send in the direction.
func (d Direction) ports() []string {
	return [...][]string{ToBoard: {"board"}, ToHub: {"hub"}, BothWays: {"board", "hub"}}[d]
}

const (
	// queueBytes is what the cable holds in each direction before it drops: seconds
	// of a slow link, as in a cheap router.
	queueBytes = 8 << 20
	fullSpeed  = 10_000_000_000
	// minBurst fits one frame of Ethernet, and not two plugs.
	minBurst, plugBytes = 1600, 1400
)

// Cable joins a board to a hub through a bridge in a namespace of its own.
// Its queues are there, where neither host's TCP can see them.
type Cable struct {
	bridge *Host
	// HubIP is the hub's address, as the board sees it.
	HubIP string
}

// Connect lays a hub's nth cable. A board has only one.
func Connect(hub, board *Host, n int) (*Cable, error) {
	bridge, err := NewHost()
	if err != nil {
		return nil, err
	}
	c := &Cable{bridge: bridge, HubIP: fmt.Sprintf("10.0.%d.1", n)}
	device := "eth" + strconv.Itoa(n)
	lines := []string{"link add name cable up type bridge"}
	for port, host := range map[string]*Host{"hub": hub, "board": board} {
		lines = append(lines,
			fmt.Sprintf("link add name %s type veth peer name %s netns %s", port, device, host.path),
			fmt.Sprintf("link set dev %s master cable up", port))
	}
	plugIn := func(h *Host, address int) error {
		return h.batch("ip", fmt.Sprintf("address add 10.0.%d.%d/24 dev %s noprefixroute", n, address, device), "link set dev "+device+" up",
			// CUBIC is Linux's usual choice, and fills queues. A machine's own default may be gentler.
			fmt.Sprintf("route add 10.0.%d.0/24 dev %s congctl cubic", n, device))
	}
	if err := errors.Join(bridge.batch("ip", lines...), plugIn(hub, 1), plugIn(board, 2), c.Heal()); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Cut pulls the cable: both hosts lose their carrier, and what was on the way is lost.
func (c *Cable) Cut() error {
	return c.bridge.batch("ip", "link set dev hub down", "link set dev board down")
}

// Stall holds every packet, and loses none: [Cable.Heal] delivers them all, in order.
func (c *Cable) Stall(d Direction) error {
	// The first plug takes the bucket's tokens, and the second blocks the queue for 20 minutes.
	return errors.Join(c.shape(d, 8), c.sendPlug(d), c.sendPlug(d))
}

// Limit slows both directions to so many bits a second.
func (c *Cable) Limit(rate int64) error { return c.shape(BothWays, rate) }

// Heal undoes a cut, a stall or a limit.
func (c *Cable) Heal() error {
	// A queue looks at its new rate only when a packet comes.
	return errors.Join(c.bridge.batch("ip", "link set dev hub up", "link set dev board up"), c.shape(BothWays, fullSpeed), c.sendPlug(BothWays))
}

func (c *Cable) shape(d Direction, rate int64) error {
	var lines []string
	for _, port := range d.ports() {
		// The bucket holds 10 ms.
		lines = append(lines, fmt.Sprintf("qdisc replace dev %s root handle 1: tbf rate %dbit burst %d limit %d", port, rate, max(minBurst, rate/8/100), queueBytes))
	}
	return c.bridge.batch("tc", lines...)
}

// sendPlug queues a frame that is for nobody.
func (c *Cable) sendPlug(d Direction) error {
	return c.bridge.do(func() error {
		socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("opening a packet socket: %w", err)
		}
		defer func() { _ = unix.Close(socket) }()
		for _, port := range d.ports() {
			device, err := net.InterfaceByName(port)
			if err != nil {
				return err
			}
			// A port that has only just come up refuses it, and has no queue to wake.
			err = unix.Sendto(socket, make([]byte, plugBytes), 0, &unix.SockaddrLinklayer{Ifindex: device.Index})
			if err != nil && !errors.Is(err, unix.ENOBUFS) {
				return fmt.Errorf("sending on the cable's port %s: %w", port, err)
			}
		}
		return nil
	})
}

// Carried returns how many bytes the cable has delivered in a direction.
func (c *Cable) Carried(d Direction) (sum int64, err error) {
	table, err := os.ReadFile(strings.TrimSuffix(c.bridge.path, "ns/net") + "net/dev")
	for line := range strings.Lines(string(table)) {
		name, counts, _ := strings.Cut(strings.TrimSpace(line), ":")
		for _, port := range d.ports() {
			if name == port {
				const bytesSent = 8
				n, bad := strconv.ParseInt(strings.Fields(counts)[bytesSent], 10, 64)
				sum, err = sum+n, errors.Join(err, bad)
			}
		}
	}
	return sum, err
}

// Close removes the cable.
func (c *Cable) Close() { c.bridge.Close() }
