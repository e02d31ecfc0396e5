package adb_test

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
)

func TestLongPressAndSwipe(t *testing.T) {
	t.Parallel()
	var events []string
	shop := &simphone.App{Package: "org.example.shop", Main: func(a *simphone.Activity) {
		item := widget.Button("Tea", func() { events = append(events, "tap") })
		item.OnLongClick = func() { events = append(events, "hold") }
		a.Content = widget.Column(item, widget.Button("Pay now", func() { events = append(events, "pay") }))
	}}
	r := start(t, simphone.Options{Apps: []*simphone.App{shop}}, params{})
	saw := func(want string) {
		t.Helper()
		r.phone.Do(func() {
			r.equal(strings.Join(events, " "), want)
			events = nil
		})
	}
	lastSwipe := func() (last string) {
		for _, argv := range r.phone.Commands() {
			if begins(argv, []string{"input", "swipe"}) {
				last = strings.Join(argv[2:], " ")
			}
		}
		return last
	}
	r.do("launch", params{"app": shop.Package})
	r.do("long_press", params{"target": params{"name": "Tea"}})
	saw("hold")

	pay, nudge := params{"name": "Pay now"}, params{"target": params{"name": "Pay now"}, "direction": "left", "distance": 2}
	r.node.Approve = func(string) bool { return false }
	r.fails(node.Denied, "long_press", params{"target": pay}, "")
	r.fails(node.Denied, "swipe", nudge, "")
	saw("")
	r.node.Approve = nil
	r.do("swipe", nudge)
	saw("pay")

	r.do("swipe", params{"direction": "up"})
	r.equal(lastSwipe(), "540 1200 540 120 300")
	r.do("swipe", params{"target": params{"x": 10, "y": 900}, "to": params{"x": 700, "y": 950}, "duration": "50ms"})
	r.equal(lastSwipe(), "10 900 700 950 50")
	r.phone.Rotate(1)
	r.do("swipe", params{"direction": "right", "distance": 9000})
	r.equal(lastSwipe(), "1200 540 2399 540 300")
	r.equal(fmt.Sprint(r.do("current_app", nil)["rotation"]), "90")

	r.fails(node.Invalid, "swipe", params{"to": params{"x": 10, "y": 2000}}, "off the screen")
	r.fails(node.Invalid, "swipe", params{}, "either direction")
	r.fails(node.Invalid, "swipe", params{"direction": "up", "duration": "1m"}, "duration")
	r.fails(node.Invalid, "long_press", params{"target": pay, "duration": "10ms"}, "duration")
}

func TestSystemKeys(t *testing.T) {
	t.Parallel()
	for _, api := range []int{23, 34} {
		t.Run(fmt.Sprint("API ", api), func(t *testing.T) {
			t.Parallel()
			r := start(t, simphone.Options{API: api}, params{})
			key := func(name string) result { t.Helper(); return r.do("system_key", params{"key": name}) }
			for _, leaves := range []string{"home", "back", "recents"} {
				_ = r.phone.Launch("sim.notes")
				key(leaves)
				r.equal(r.front(), "sim.launcher")
			}
			key("notifications")
			r.equal(r.front(), "com.android.systemui")
			key("close_shade")
			r.equal(r.front(), "sim.launcher")

			r.equal(key("sleep")["changes"], "the phone is asleep")
			r.equal(r.do("current_app", nil)["asleep"], true)
			r.equal(key("wake")["changes"], "the phone is locked")
			key("unlock")
			r.equal(r.do("current_app", nil)["locked"], false)
			r.fails(node.Invalid, "system_key", params{"key": "enter"}, "key")
		})
	}
}

func TestUnlockDoesNotPassAPIN(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{PIN: true}, params{})
	r.phone.Lock()
	r.fails(node.Business, "system_key", params{"key": "unlock"}, "still locked")
}
