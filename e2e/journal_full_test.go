//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// smallDisk is a tmpfs over a world's state folder, in a mount namespace of its own.
type smallDisk struct {
	t *testing.T
	w *world
	// enter is the prefix that runs a command in that namespace, and filler is a file on the disk.
	enter  []string
	filler string
}

// mountSmallDisk leaves the simulated board off the disk, since hardware does not fill up.
func mountSmallDisk(t *testing.T, w *world) smallDisk {
	t.Helper()
	check(t, errors.Join(os.Mkdir(w.home, 0o700), os.Mkdir(w.path("board"), 0o700)))
	unshare := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c"}
	const mount = `mount -t tmpfs -o size=2m,mode=700 small state && ln -s ../board state/sim`
	if r, err := w.run(append(unshare, mount+" && nsenter --version")...); err != nil || r.code != 0 {
		why := fmt.Sprintf("the full-disk test needs unshare, nsenter and user namespaces: %v %s", err, r.stderr)
		if os.Getenv("CI") == "true" {
			t.Fatal(why)
		}
		t.Skip(why)
	}
	check(t, w.start("disk", append(unshare, mount+" && echo mounted && exec sleep 3600")...))
	check(t, until(func() error { return match("^mounted$", w.read("disk.out")) }))
	pid := strconv.Itoa(w.jobs["disk"].cmd.Process.Pid)
	return smallDisk{
		t: t, w: w, filler: filepath.Join("/proc", pid, "root", w.home, "filler"),
		enter: []string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials", "--wd", "agentkit"},
	}
}

func (d smallDisk) fill() {
	d.t.Helper()
	file, err := os.OpenFile(d.filler, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	check(d.t, err)
	defer file.Close()
	for block := make([]byte, 4<<10); err == nil; {
		_, err = file.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

func (d smallDisk) command(args ...string) []string { return slices.Concat(d.enter, args) }

// agentkit runs a verb, which must exit with this code and print this pattern.
func (d smallDisk) agentkit(code int, pattern string, args ...string) {
	d.t.Helper()
	r, err := d.w.run(d.command(args...)...)
	if err = errors.Join(err, match(pattern, r.stdout+r.stderr)); err != nil || r.code != code {
		d.t.Fatalf("%v: exit %d, want %d: %v\n%s%s", args, r.code, code, err, r.stdout, r.stderr)
	}
}

func TestJournalOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := testWorld(t, `
name: full
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}, inputs: {tick: timer/50ms}}
  - {id: hot, kind: rule, config: {when: reading.celsius > 30}, inputs: {reading: sensor/reading}}
  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: hot/state}}`+ledgerNode)
	disk := mountSmallDisk(t, w)
	check(t, os.Mkdir(w.path("board/temperature"), 0o700))
	warm := func(celsius string) {
		check(t, errors.Join(os.WriteFile(w.path("draft"), []byte(celsius), 0o600), os.Rename(w.path("draft"), w.path("board/temperature/sensor"))))
	}
	awaitLED := func(level string) {
		t.Helper()
		check(t, until(func() error { return match("^"+level+"$", w.read("board/gpio/GPIO17")) }))
	}
	warm("20")
	check(t, w.start("run", disk.command("run", "--sim")...))
	check(t, until(func() error { return match(`(?s)(started \(.*){4}`, w.read("run.err")) }))

	// The disk is full first before there is a journal, and then under an open one.
	for _, phase := range []string{"unborn", "open"} {
		disk.fill()
		// A failed write can give back room, which is taken again.
		for range 2 {
			disk.agentkit(0, `"celsius":20`, "call", "sensor.read", "--json")
			disk.fill()
		}
		disk.agentkit(1, `"class":"denied".*not carried out.*the disk is full`, "call", "ledger.add", "id=refused-"+phase, "--json")
		warm("35")
		awaitLED("1")
		disk.agentkit(0, `"celsius":35`, "echo", "sensor/reading", "-n", "1")

		disk.fill()
		disk.agentkit(0, "halted", "halt")
		check(t, match("^0$", w.read("board/gpio/GPIO17")))
		disk.agentkit(0, `"halted":true`, "status", "--json")

		check(t, os.Remove(disk.filler))
		warm("20")
		disk.agentkit(0, "", "resume")
		disk.agentkit(0, `"ok":true`, "call", "ledger.add", "id=done-"+phase, "--json")
	}
	check(t, match(`\Adone-unborn\ndone-open\n\z`, w.read("ledger")))

	// The refusals were recorded once there was room, and can be read when there is none.
	disk.agentkit(0, "", "stop")
	_, err := w.wait("run")
	check(t, err)
	disk.fill()
	disk.agentkit(0, `(?s)("verdict":"fail","reason":"[^"]*the disk is full.*){2}`, "runs", "--json")
	check(t, w.jobs["disk"].cmd.Process.Kill())
	_, err = w.wait("disk")
	check(t, err)
}
