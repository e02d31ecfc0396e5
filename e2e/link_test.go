//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const litFlow = `
name: lit
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}, inputs: {tick: timer/100ms}, deploy: {machine: pi}}
  - {id: always, kind: rule, config: {when: reading.celsius > 0}, inputs: {reading: sensor/reading}, deploy: {machine: pi}}
  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: always/state}, deploy: {machine: pi}}
`

// site is a world that a Go test gives commands to.
type site struct {
	*world
	t *testing.T
}

func newSite(t *testing.T) site { return site{testWorld(t, litFlow), t} }

// startHubSite returns once the hub listens, and says where.
func startHubSite(t *testing.T) (hub site, address string) {
	hub = newSite(t)
	check(t, hub.start("run", "agentkit", "run", "--sim", "--listen", "127.0.0.1:0"))
	hub.awaitFile("run.err", "listens on .*;")
	return hub, regexp.MustCompile(`listens on (\S+);`).FindStringSubmatch(hub.read("run.err"))[1]
}

// expect runs a verb that must end with this code and print a match, and returns its standard output.
func (s site) expect(code int, pattern string, args ...string) string {
	s.t.Helper()
	r, err := s.run(append([]string{"agentkit"}, args...)...)
	if err = errors.Join(err, match(pattern, r.stdout+r.stderr)); err != nil || r.code != code {
		s.t.Fatalf("%v ended with %d, and not %d: %v\n%s", args, r.code, code, err, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

func (s site) awaitVerb(pattern string, args ...string) {
	s.t.Helper()
	check(s.t, until(func() error {
		r, err := s.run(append([]string{"agentkit"}, args...)...)
		return errors.Join(err, match(pattern, r.stdout+r.stderr))
	}))
}

func (s site) awaitFile(name, pattern string) {
	s.t.Helper()
	check(s.t, until(func() error { return match(pattern, s.read(name)) }))
}

func (s site) awaitMachine(state string) {
	s.t.Helper()
	s.awaitVerb(fmt.Sprintf(`"name":"pi","state":%q`, state), "status", "--json")
}

func (s site) awaitLED(level string) {
	s.t.Helper()
	s.awaitFile("state/sim/gpio/GPIO17", "^"+level+"$")
}

func TestJoiningAndRevoking(t *testing.T) {
	t.Parallel()
	board, other := newSite(t), newSite(t)
	board.expect(1, "--listen", "invite", "pi")
	hub, address := startHubSite(t)
	hub.expect(2, "reserved", "invite", "local")
	hub.expect(2, "HOST:PORT", "invite", "pi", "--address", "nowhere")
	hub.expect(0, `no node on "pj" yet`, "invite", "pj")
	hub.expect(2, "never invited", "revoke", "zero")

	expired := hub.expect(0, "", "invite", "pi", "--expires", "1ms")
	board.expect(1, "the token expired", "daemon", "--sim", "--join", expired)
	// Another hub's token, which leads to this one.
	stranger, _ := startHubSite(t)
	misled := stranger.expect(0, "", "invite", "pi", "--address", address)
	board.expect(1, "certificate at .* is not that of the hub", "daemon", "--sim", "--join", misled)
	token := hub.expect(0, "agentkit daemon --join", "invite", "pi")
	board.expect(2, "cut short", "daemon", "--sim", "--join", token[:len(token)-3])

	check(t, board.start("daemon", "agentkit", "daemon", "--sim", "--join", token))
	hub.awaitMachine("connected")
	other.expect(1, "used already", "daemon", "--sim", "--join", token)
	hub.expect(1, "--allow-deploy", "deploy", "pi", filepath.Join(binDir, "programs"))

	// A copy of the board's card.
	check(t, os.RemoveAll(other.home))
	check(t, os.CopyFS(filepath.Join(other.home, "link"), os.DirFS(filepath.Join(board.home, "link"))))
	check(t, other.start("daemon", "agentkit", "daemon", "--sim"))
	hub.awaitVerb("two daemons hold the credential", "status")
	other.awaitFile("daemon.err", "two daemons hold the credential")
	other.close()

	hub.expect(0, "pi: revoked", "revoke", "pi")
	hub.awaitMachine("refused")
	board.awaitVerb("revoked", "status")
	hub.expect(1, "", "call", "sensor.read")
	hub.expect(0, "^pi: refused: .*revoked", "inspect")
	board.awaitLED("1")

	// With no hub running.
	stranger.close()
	stranger.expect(0, "pi: revoked", "revoke", "pi")
}
