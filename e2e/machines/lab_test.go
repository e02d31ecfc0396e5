//go:build linux

package machines

import (
	"bufio"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentkit/e2e/machines/lab"
)

// The other tests mean something only if the lab does what it says.

func TestAHostHasItsOwnClock(t *testing.T) {
	t.Parallel()
	s := newSite(t, day, "pi")
	offset := func(m *machine) time.Duration {
		var output strings.Builder
		// A grandchild, after an exec that fails.
		cmd := exec.Command("sh", "-c", "env PATH=/nowhere:$PATH date +%s; true")
		cmd.Stdout = &output
		check(t, m.Start(cmd))
		check(t, cmd.Wait())
		seconds, err := strconv.ParseInt(strings.TrimSpace(output.String()), 10, 64)
		check(t, err)
		return time.Until(time.Unix(seconds, 0)).Round(time.Hour)
	}
	if hub, board := offset(s.hub), offset(s.boards[0]); hub != 0 || board != day {
		t.Errorf("the hub's clock is %v off and the board's %v, want only the board's, by a day", hub, board)
	}
	check(t, s.boards[0].SetClock(-day))
	if board := offset(s.boards[0]); board != -day {
		t.Errorf("the board's clock is %v off, want a day behind", board)
	}
}

func TestAStallHoldsPacketsAndACutLosesThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0, "pi")
	board, cable := s.boards[0], s.boards[0].cable
	listener, err := s.hub.ListenUDP(netip.MustParseAddrPort(cable.HubIP + ":" + port))
	check(t, err)
	defer func() { check(t, listener.Close()) }()
	send := func(word string) {
		cmd := exec.Command("bash", "-c", fmt.Sprintf("echo %s >/dev/udp/%s/%s", word, cable.HubIP, port))
		check(t, board.Start(cmd))
		check(t, cmd.Wait())
	}
	lines := bufio.NewReader(listener)
	expect := func(want string, wait time.Duration) error {
		check(t, listener.SetDeadline(time.Now().Add(wait)))
		if got, _ := lines.ReadString('\n'); strings.TrimSpace(got) != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	}
	send("first")
	check(t, expect("first", patience))

	check(t, cable.Stall(lab.ToHub))
	send("held")
	check(t, errors.Join(expect("", time.Second), cable.Heal(), expect("held", patience)))

	check(t, cable.Stall(lab.ToHub))
	send("lost")
	check(t, errors.Join(cable.Cut(), cable.Heal()))
	send("last")
	check(t, expect("last", patience))
}
