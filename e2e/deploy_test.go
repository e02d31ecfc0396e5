//go:build linux

package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// variant writes a copy of agentkit that differs by its last bytes, and returns its path and digest.
func (s site) variant(name string, change func(image []byte)) (path, digest string) {
	image, err := os.ReadFile(filepath.Join(binDir, "agentkit"))
	check(s.t, err)
	if image = append(image, name...); change != nil {
		change(image)
	}
	// A child that another test has forked meanwhile would keep a file written here busy.
	check(s.t, os.WriteFile(s.path(name+".draft"), image, 0o600))
	_, err = s.run("install", "-m", "555", name+".draft", name+".bin")
	check(s.t, err)
	return s.path(name + ".bin"), fmt.Sprintf("%x", sha256.Sum256(image))
}

// startBoard starts a program as a daemon that allows deploys, and waits until its loop runs.
func (s site) startBoard(hub site, program string, flags ...string) {
	s.t.Helper()
	check(s.t, s.start("daemon", append([]string{program, "daemon", "--sim", "--allow-deploy"}, flags...)...))
	hub.awaitMachine("connected")
	s.awaitLED("1")
}

func (s site) stopBoard(hub site, signal syscall.Signal) {
	s.t.Helper()
	check(s.t, s.jobs["daemon"].cmd.Process.Signal(signal))
	_, err := s.wait("daemon")
	check(s.t, err)
	check(s.t, until(s.nothingLeft))
	hub.awaitMachine("unreachable")
}

// poseAsSystemd returns a function that gives all that the site's daemons have told their service manager.
func (s site) poseAsSystemd() (notified func() string) {
	socket, err := net.ListenPacket("unixgram", "@agentkit-test-"+rand.Text())
	check(s.t, err)
	s.env = append(s.env, "NOTIFY_SOCKET="+socket.LocalAddr().String(), "WATCHDOG_USEC=1000000")
	var heard atomic.Value
	heard.Store("")
	var listening sync.WaitGroup
	listening.Go(func() {
		for message := make([]byte, 1024); ; {
			n, _, err := socket.ReadFrom(message)
			if err != nil {
				return
			}
			heard.Store(fmt.Sprintf("%s%s\n", heard.Load(), message[:n]))
		}
	})
	s.t.Cleanup(func() { _ = socket.Close(); listening.Wait() })
	return func() string { return heard.Load().(string) }
}

func TestADeployedBinaryRunsUntilAnotherIsInstalled(t *testing.T) {
	t.Parallel()
	hub, _ := startHubSite(t)
	board := newSite(t)
	installed, installedSum := board.variant("installed", nil)
	newer, newerSum := hub.variant("newer", nil)
	upgrade, upgradeSum := board.variant("upgrade", nil)
	board.startBoard(hub, installed, "--join", hub.expect(0, "", "invite", "pi"))

	// What counts is the image that runs, and not the file by that name.
	check(t, os.Rename(installed, installed+".kept"))
	check(t, os.Link(upgrade, installed))
	hub.expect(0, "^pi .* "+installedSum+"$", "inspect")

	hub.expect(0, "pi: now runs .*"+newerSum, "deploy", "pi", newer, "--sha256", newerSum)
	hub.awaitMachine("connected")
	board.awaitLED("1")
	running, err := os.ReadFile(fmt.Sprintf("/proc/%d/exe", board.jobs["daemon"].cmd.Process.Pid))
	if check(t, err); fmt.Sprintf("%x", sha256.Sum256(running)) != newerSum {
		t.Error("the daemon's own process does not run the new binary")
	}
	board.expect(0, `"name":"pi",.*"sha256":"`+newerSum+`","deployed":true`, "inspect", "--json")
	hub.expect(0, "already runs", "deploy", "pi", newer)

	board.stopBoard(hub, syscall.SIGKILL)
	board.startBoard(hub, installed+".kept")
	hub.expect(0, "^pi .* "+newerSum+" +deployed$", "inspect")

	board.stopBoard(hub, syscall.SIGTERM)
	board.startBoard(hub, installed)
	hub.expect(0, "^pi .* "+upgradeSum+"$", "inspect")
	board.awaitFile("daemon.err", "another binary has been installed")
}

func TestADeployedBinaryThatKeepsFailingGivesWayToTheInstalledOne(t *testing.T) {
	t.Parallel()
	hub, _ := startHubSite(t)
	board := newSite(t)
	first, _ := hub.variant("first", nil)
	second, secondSum := hub.variant("second", nil)
	board.startBoard(hub, "agentkit", "--join", hub.expect(0, "", "invite", "pi"))
	hub.expect(0, "now runs", "deploy", "pi", first)
	board.stopBoard(hub, syscall.SIGTERM)

	// The owner installs the very binary that was deployed, and a later deploy stands in for that one.
	board.startBoard(hub, first)
	installed := hub.expect(0, "^pi ", "inspect")
	hub.expect(0, "now runs", "deploy", "pi", second)
	board.stopBoard(hub, syscall.SIGTERM)
	for range 3 {
		board.startBoard(hub, first)
		hub.expect(0, "^pi .* "+secondSum+" +deployed$", "inspect")
		board.stopBoard(hub, syscall.SIGKILL)
	}
	board.startBoard(hub, first)
	board.awaitFile("daemon.err", "failed within 2m0s of each of its last 3 starts")
	if now := hub.expect(0, "^pi ", "inspect"); now != installed {
		t.Errorf("it runs\n%s\nand not\n%s", now, installed)
	}
}

func TestADeployThatFailsLeavesTheOldBinary(t *testing.T) {
	t.Parallel()
	hub, _ := startHubSite(t)
	board, broken := newSite(t), filepath.Join(binDir, "programs")
	notified := board.poseAsSystemd()
	board.startBoard(hub, "agentkit", "--join", hub.expect(0, "", "invite", "pi"))
	before := hub.expect(0, "^pi ", "inspect")

	foreign, _ := hub.variant("foreign", func(image []byte) { image[18], image[19] = 2, 0 })
	hub.expect(1, "the binary is for ELF machine 2", "deploy", "pi", foreign)
	hub.expect(2, "not a Linux program", "deploy", "pi", "dataflow.yml")
	hub.expect(2, "and not 00", "deploy", "pi", broken, "--sha256", "00")
	hub.expect(2, "has joined", "deploy", "zero", broken)
	hub.expect(1, "not agentkit", "deploy", "pi", "/bin/true")
	if err := match("trying", board.read("daemon.err")); err == nil {
		t.Error("the nodes were stopped for a binary that could be refused beforehand")
	}

	hub.expect(1, `keeps its old binary.*ended during its trial \(exit status 2\)`, "deploy", "pi", broken)
	board.awaitLED("1")
	check(t, os.WriteFile(board.path("hang"), nil, 0o600))
	hub.expect(1, "keeps its old binary.*did not come up and rejoin within 3s", "deploy", "pi", broken, "--timeout", "3s")
	board.awaitLED("1")

	// The power fails during a trial, while the actuator is safe.
	check(t, os.Remove(board.path("hanging")))
	check(t, hub.start("deploy", "agentkit", "deploy", "pi", broken))
	board.awaitFile("hanging", `\d`)
	check(t, match("^0$", board.read("state/sim/gpio/GPIO17")))
	earlier := len(notified())
	check(t, until(func() error { return match(`(?s)WATCHDOG=1.*WATCHDOG=1`, notified()[earlier:]) }))
	if strings.Contains(notified(), "STOPPING") {
		t.Error("systemd was told that the service stops")
	}
	hanging, err := strconv.Atoi(board.read("hanging"))
	check(t, err)
	check(t, board.jobs["daemon"].cmd.Process.Signal(syscall.SIGSTOP))
	check(t, syscall.Kill(hanging, syscall.SIGKILL))
	board.stopBoard(hub, syscall.SIGKILL)
	board.startBoard(hub, "agentkit")
	r, err := hub.wait("deploy")
	check(t, err)
	check(t, match("keeps its old binary.*the power failed", r.stderr))

	if after := hub.expect(0, "", "inspect"); after != before {
		t.Errorf("it ran\n%s\nand runs\n%s", before, after)
	}
	stored, _ := filepath.Glob(filepath.Join(board.home, "deployed/*/*"))
	parcels, _ := filepath.Glob(filepath.Join(hub.home, "link/parcel*"))
	if len(stored)+len(parcels) > 0 {
		t.Errorf("these were left: %v %v", stored, parcels)
	}
}
