//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestFleet runs a hub and its daemons on loopback, each with a state folder of its own.
func TestFleet(t *testing.T) {
	example, err := os.ReadFile("../examples/two-machines/dataflow.yml")
	check(t, err)
	cmds := maps.Clone(commands)
	cmds["hub"] = command("hub [ARG...]", 0, script.hub)
	cmds["join"] = command("join MACHINE [FLAG...]", 1, script.join)
	cmds["cable"] = command("cable cut|mended", 1, script.cable)
	cmds["on"] = func(ts *testscript.TestScript, negated bool, args []string) {
		if len(args) < 2 || cmds[args[1]] == nil {
			ts.Fatalf("usage: on MACHINE COMMAND ARG...")
		}
		defer ts.Value(worldKey{}).(*world).enter(args[0])()
		cmds[args[1]](ts, negated, args[2:])
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/fleet", Cmds: cmds, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.T(), env.WorkDir)
			c, err := newCable()
			if err != nil {
				return err
			}
			env.Values[worldKey{}], env.Values[cableKey{}] = w, c
			env.Defer(c.close)
			env.Defer(w.close)
			pi := w.home + "-pi"
			env.Vars = append(append(env.Vars, w.env...), "BIN="+binDir, "PI="+pi,
				"SENSOR="+filepath.Join(pi, "sim/temperature/sensor"), "FAN="+filepath.Join(pi, "sim/gpio/GPIO17"), "LAMP="+filepath.Join(pi, "sim/gpio/GPIO27"))
			return os.WriteFile(w.path("example.yml"), []byte(strings.ReplaceAll(string(example), "timer/1s", "timer/100ms")), 0o600)
		},
	})
}

// enter has commands run as on another machine, until leave is called.
func (w *world) enter(machine string) (leave func()) {
	own := w.env
	w.env = append([]string{own[0] + "-" + machine}, own[1:]...)
	return func() { w.env = own }
}

// hub starts the job "run" as a hub, and leads the cable to it.
func (s script) hub(args []string) error {
	if err := s.start("run", append([]string{"agentkit", "run", "--sim", "--listen", "127.0.0.1:0"}, args...)...); err != nil {
		return err
	}
	return until(func() error {
		found := regexp.MustCompile(`listens on (\S+);`).FindStringSubmatch(s.read("run.err"))
		if found == nil {
			return errors.New("the hub does not listen")
		}
		s.ts.Value(cableKey{}).(*cable).update(func(c *cable) { c.hub = found[1] })
		return nil
	})
}

// join invites a machine by way of the cable, and starts its daemon as a job of that name.
func (s script) join(args []string) error {
	r, err := s.run("agentkit", "invite", args[0], "--address", s.ts.Value(cableKey{}).(*cable).listener.Addr().String())
	if err != nil || r.code != 0 {
		return errors.Join(err, errors.New(r.stderr))
	}
	token := strings.TrimSpace(r.stdout)
	s.ts.Setenv("TOKEN", token)
	defer s.enter(args[0])()
	return s.start(args[0], append([]string{"agentkit", "daemon", "--join", token}, args[1:]...)...)
}

func (s script) cable(args []string) error {
	if args[0] != "cut" && args[0] != "mended" {
		return fmt.Errorf("a cable is not %q", args[0])
	}
	s.ts.Value(cableKey{}).(*cable).update(func(c *cable) { c.cut = args[0] == "cut" })
	return nil
}

type cableKey struct{}

// cable joins daemons to whichever port the hub has now. Cutting it ends its
// connections, so that neither side has to wait for silence.
type cable struct {
	listener net.Listener
	running  sync.WaitGroup

	mu    sync.Mutex
	hub   string
	cut   bool
	conns []net.Conn
}

func newCable() (*cable, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &cable{listener: listener}
	c.running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.update(func(c *cable) { c.connect(near) })
		}
	})
	return c, nil
}

func (c *cable) connect(near net.Conn) {
	if c.conns = append(c.conns, near); c.cut {
		return
	}
	far, err := net.Dial("tcp", c.hub)
	if err != nil {
		_ = near.Close()
		return
	}
	c.conns = append(c.conns, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		c.running.Go(func() {
			_, _ = io.Copy(ends[0], ends[1])
			_ = ends[0].Close()
		})
	}
}

func (c *cable) update(change func(*cable)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if change(c); c.cut {
		for _, conn := range c.conns {
			_ = conn.Close()
		}
		c.conns = nil
	}
}

func (c *cable) close() {
	_ = c.listener.Close()
	c.update(func(c *cable) { c.cut = true })
	c.running.Wait()
}
