//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRunningFlowIsPrivate(t *testing.T) {
	t.Parallel()
	w := testWorld(t, `
name: private
nodes:
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: sleeper, kind: exec, config: {command: [sleep, "600"]}}
  - {id: guest, path: dynamic}
`)
	check(t, w.start("run", "sh", "-c", "umask 0; exec agentkit run --sim"))
	check(t, until(func() error { return match(`(?s)(started \(.*){2}`, w.read("run.err")) }))
	_, err := w.run("agentkit", "halt")
	check(t, err)

	t.Run("it listens on one loopback port", func(t *testing.T) {
		// The second form is that of a big-endian machine.
		check(t, match(`\Atcp (0100007F|7F000001):\w+\z`, strings.Join(listeners(w), "\n")))
	})

	t.Run("only the owner can read the state folder", func(t *testing.T) {
		var names []string
		check(t, filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
			check(t, err)
			info, err := entry.Info()
			check(t, err)
			if names = append(names, entry.Name()); info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			return nil
		}))
		check(t, match(`bus.json.*guest.json.*halt.json.*led.jsonl.*GPIO17`, strings.Join(names, " ")))
	})

	t.Run("no process shows a password", func(t *testing.T) {
		var owner struct{ Password string }
		check(t, json.Unmarshal([]byte(w.read("state/flows/private/bus.json")), &owner))
		for pid, line := range w.processes() {
			shown := line + procFile(pid, "environ")
			if strings.Contains(shown, owner.Password) || strings.Contains(strings.ToLower(shown), "password") {
				t.Errorf("%s shows a password", line)
			}
		}
	})

	_, err = w.run("agentkit", "stop")
	check(t, err)
	_, err = w.wait("run")
	check(t, err)
	for _, name := range []string{"bus.json", "dynamic"} {
		if isFile(w.path("state/flows/private/" + name)) {
			t.Errorf("%s outlives the flow", name)
		}
	}
}

// listeners returns the protocol and address of each socket on which the world's processes listen.
func listeners(w *world) (found []string) {
	const tcpListening = "0A"
	open := map[string]bool{}
	for pid := range w.processes() {
		files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, file := range files {
			target, _ := os.Readlink(file)
			open[target] = true
		}
	}
	for _, protocol := range []string{"tcp", "tcp6", "udp", "udp6"} {
		for line := range strings.Lines(procFile(os.Getpid(), "net/"+protocol)) {
			fields := strings.Fields(line)
			address, state, inode := fields[1], fields[3], fields[9]
			if open["socket:["+inode+"]"] && (state == tcpListening || strings.HasPrefix(protocol, "udp")) {
				found = append(found, protocol+" "+address)
			}
		}
	}
	return found
}
