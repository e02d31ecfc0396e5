package adb_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/adb"
)

type (
	params = map[string]any
	result = map[string]any
)

// rig is a node and its simulated phone.
type rig struct {
	*testing.T
	node   *nodetest.Node
	phone  *simphone.Phone
	daemon *adbd.Daemon
}

// start puts the real adb server between the two.
func start(t *testing.T, o simphone.Options, config params) *rig {
	t.Helper()
	return startWith(t, adbtest.Start(t), o, nodetest.Setup{Config: config})
}

func startWith(t *testing.T, server *adbtest.Server, o simphone.Options, setup nodetest.Setup) *rig {
	t.Helper()
	r := &rig{T: t, phone: simphone.New(o)}
	t.Cleanup(func() { _ = r.phone.Close() })
	r.daemon = server.Attach(t, r.phone, adbd.Options{NoShellV2: o.API != 0 && o.API < 24})
	config := params{"server": server.Address(), "serial": r.daemon.Address()}
	maps.Copy(config, setup.Config.(params))
	setup.Config, setup.Real, setup.Unheard = config, true, true
	r.node = nodetest.Start(t, adb.Kind, setup)
	return r
}

func (r *rig) do(action string, p params) result {
	r.Helper()
	got, err := nodetest.Call[result](r.node, action, p)
	if err != nil {
		r.Fatalf("%s %v: %s: %v", action, p, node.ClassOf(err), err)
	}
	return got
}

func (r *rig) fails(class node.Class, action string, p params, says string) {
	r.Helper()
	got, err := nodetest.Call[result](r.node, action, p)
	if node.ClassOf(err) != class || err == nil || !strings.Contains(err.Error(), says) {
		r.Errorf("%s %v: got %v and %s: %v; want %s: %s", action, p, got, node.ClassOf(err), err, class, says)
	}
}

func (r *rig) equal(got, want any) {
	r.Helper()
	if got != want {
		r.Errorf("got %#v, want %#v", got, want)
	}
}

func (r *rig) front() any {
	r.Helper()
	return r.do("current_app", nil)["app"]
}

// ran counts the programs whose words began so.
func (r *rig) ran(words ...string) (n int) {
	for _, argv := range r.phone.Commands() {
		if begins(argv, words) {
			n++
		}
	}
	return n
}

func begins(argv, words []string) bool {
	return len(argv) >= len(words) && slices.Equal(argv[:len(words)], words)
}

// instead replaces the programs whose words begin so.
func (r *rig) instead(f func(c *simphone.Call, run func() int) int, words ...string) {
	r.phone.Intercept(func(c *simphone.Call, run func() int) int {
		if begins(c.Argv, words) {
			return f(c, run)
		}
		return run()
	})
}

// unplugAfter loses the phone between such a program's work and its answer.
func (r *rig) unplugAfter(words ...string) {
	r.instead(func(_ *simphone.Call, run func() int) int {
		defer r.daemon.Unplug()
		return run()
	}, words...)
}

func (r *rig) replug() {
	r.phone.Intercept(nil)
	r.daemon.Unplug() // which returns once the server knows
	r.daemon.Plug()
}

// leftovers lists the phone's scratch folder.
func (r *rig) leftovers() string {
	r.Helper()
	out, err := link.Capture(r.Context(), r.phone, "ls", "/data/local/tmp")
	if err != nil {
		r.Fatal(err)
	}
	return out.Text()
}
