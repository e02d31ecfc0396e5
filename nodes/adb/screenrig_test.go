package adb_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/adb"
)

const shownApp = "com.example.shop"

// together runs sub-tests all at once, since they spend their time waiting for the screen to settle.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// appPhone is a simulated phone that shows a test's own app, and keeps what that reports.
type appPhone struct {
	*simphone.Phone
	events []string
}

func showApp(t *testing.T, o simphone.Options, build func(*appPhone, *simphone.Activity)) *appPhone {
	t.Helper()
	p := new(appPhone)
	o.Apps = []*simphone.App{{Package: shownApp, Label: "Shop", Main: func(a *simphone.Activity) { build(p, a) }}}
	p.Phone = simphone.New(o)
	t.Cleanup(func() { _ = p.Close() })
	if err := p.Launch(shownApp); err != nil {
		t.Fatal(err)
	}
	return p
}

// report is for the app's callbacks, which hold the phone's lock.
func (p *appPhone) report(event string) { p.events = append(p.events, event) }

func (p *appPhone) button(name, event string) *widget.View {
	return widget.Button(name, func() { p.report(event) })
}

func (p *appPhone) seen() (events []string) {
	p.Do(func() { events = slices.Clone(p.events) })
	return events
}

// ran counts the commands that start with some words.
func (p *appPhone) ran(words ...string) (count int) {
	for _, argv := range p.Commands() {
		if len(argv) >= len(words) && slices.Equal(argv[:len(words)], words) {
			count++
		}
	}
	return count
}

type keyed = map[string]any

func byName(name string) keyed { return keyed{"name": name} }

// screenRig is the node, the real adb server and a phone, with an owner who approves nothing.
type screenRig struct {
	*appPhone
	t      *testing.T
	daemon *adbd.Daemon
	node   *nodetest.Node
}

func startScreen(t *testing.T, server *adbtest.Server, o simphone.Options, more keyed, build func(*appPhone, *simphone.Activity)) *screenRig {
	t.Helper()
	r := &screenRig{appPhone: showApp(t, o, build), t: t}
	r.daemon = server.Attach(t, r.Phone, adbd.Options{})
	config := keyed{"server": server.Address(), "serial": r.daemon.Address()}
	maps.Copy(config, more)
	r.node = nodetest.Start(t, adb.Kind, nodetest.Setup{Config: config, Real: true, Unheard: true})
	r.node.Approve = func(string) bool { return false }
	return r
}

func (r *screenRig) do(action string, params keyed, says ...string) keyed {
	r.t.Helper()
	result, err := nodetest.Call[keyed](r.node, action, params)
	if err != nil {
		r.t.Fatalf("%s %v: %s: %v", action, params, node.ClassOf(err), err)
	}
	r.holds(fmt.Sprint(result), says)
	return result
}

func (r *screenRig) fails(class node.Class, action string, params keyed, says ...string) string {
	r.t.Helper()
	result, err := nodetest.Call[keyed](r.node, action, params)
	if err == nil || node.ClassOf(err) != class {
		r.t.Fatalf("%s %v: got %v and error %s: %v; want class %s", action, params, result, node.ClassOf(err), err, class)
	}
	r.holds(err.Error(), says)
	return err.Error()
}

func (r *screenRig) holds(text string, parts []string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("no %q in: %s", part, text)
		}
	}
}

func (r *screenRig) saw(want ...string) {
	r.t.Helper()
	if got := r.seen(); !slices.Equal(got, want) {
		r.t.Errorf("the app saw %q, want %q", got, want)
	}
}

func (r *screenRig) contains(field *widget.View, want string) {
	r.t.Helper()
	var got string
	if r.Do(func() { got = field.Text }); got != want {
		r.t.Errorf("the field holds %q, want %q", got, want)
	}
}
