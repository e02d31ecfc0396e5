package ui

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/uitree"
)

const app = "com.example.shop"

var (
	withPortal = simphone.Options{Portal: simphone.NewPortal}
	withDumps  = simphone.Options{}
	once       = uitree.Tap{Button: "left", Count: 1}
)

// rig is a screen on a simulated phone, which shows some views.
type rig struct {
	*Screen
	t        *testing.T
	phone    *simphone.Phone
	activity *simphone.Activity
}

func start(t *testing.T, phone simphone.Options, o Options, views ...*widget.View) *rig {
	t.Helper()
	r := &rig{t: t}
	phone.Apps = []*simphone.App{{Package: app, Main: func(a *simphone.Activity) { r.activity, a.Content = a, widget.Column(views...) }}}
	r.phone = simphone.New(phone)
	r.Screen = New(r.phone, o)
	t.Cleanup(func() { _ = errors.Join(r.Close(), r.phone.Close()) })
	r.ok(r.phone.Launch(app))
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) refuses(err error, cause uitree.Cause, says string) {
	r.t.Helper()
	if refusal, ok := errors.AsType[*uitree.Refusal](err); !ok || refusal.Cause != cause || !strings.Contains(err.Error(), says) {
		r.t.Fatalf("got %#v, want a refusal of cause %d that says %q", err, cause, says)
	}
}

func (r *rig) lookError() error {
	_, err := r.Look(r.t.Context())
	return err
}

func (r *rig) find(name string) *uitree.Node {
	r.t.Helper()
	tree, err := r.Look(r.t.Context())
	r.ok(err)
	n, err := tree.One(uitree.Locator{Name: name}, nil)
	r.ok(err)
	return n
}

func (r *rig) aim(name string) uitree.Spot {
	r.t.Helper()
	spot, err := r.Aim(r.t.Context(), r.find(name).ID)
	r.ok(err)
	return spot
}

// ran returns the commands that start with some words.
func (r *rig) ran(words ...string) [][]string {
	return slices.DeleteFunc(r.phone.Commands(), func(argv []string) bool {
		return len(argv) < len(words) || !slices.Equal(argv[:len(words)], words)
	})
}

func (r *rig) untouched() {
	r.t.Helper()
	if sent := r.ran("input"); len(sent) > 0 {
		r.t.Errorf("the phone got %q", sent)
	}
}

// instead has f stand in for one program.
func (r *rig) instead(program string, f func(c *simphone.Call, run func() int) int) {
	r.phone.Intercept(func(c *simphone.Call, run func() int) int {
		if c.Argv[0] != program {
			return run()
		}
		return f(c, run)
	})
}

// rewrite edits what some programs print.
func (r *rig) rewrite(edit func(string) string, programs ...string) {
	r.phone.Intercept(func(c *simphone.Call, run func() int) int {
		if !slices.Contains(programs, c.Argv[0]) {
			return run()
		}
		var printed strings.Builder
		stdout := c.Stdout
		c.Stdout = &printed
		status := run()
		_, _ = io.WriteString(stdout, edit(printed.String()))
		return status
	})
}

// is compares what an app's callback has set.
func is[T comparable](r *rig, value *T, want T) {
	r.t.Helper()
	var got T
	if r.phone.Do(func() { got = *value }); got != want {
		r.t.Errorf("got %#v, want %#v", got, want)
	}
}

func counter(name string, clicks *int) *widget.View { return widget.Button(name, func() { *clicks++ }) }

func gap(height int) *widget.View {
	return widget.Text("").With(func(v *widget.View) { v.Height = height })
}
