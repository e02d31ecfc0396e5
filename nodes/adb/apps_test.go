package adb_test

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
)

func mapsApp() *simphone.App {
	return &simphone.App{Package: "org.example.maps", Label: "Maps", Links: []string{"geo:"}, Main: func(a *simphone.Activity) {
		a.Title, a.Content = "Maps", widget.Column(widget.Text("At "+a.Data).WithID("place"))
	}}
}

func (r *rig) listed(p params) string {
	r.Helper()
	var names []string
	for _, one := range r.do("apps", p)["apps"].([]any) {
		names = append(names, one.(result)["app"].(string))
	}
	return strings.Join(names, " ")
}

func TestAppsAndLinks(t *testing.T) {
	t.Parallel()
	for _, api := range []int{21, 28, 36} {
		t.Run(fmt.Sprint("API ", api), func(t *testing.T) {
			t.Parallel()
			r := start(t, simphone.Options{API: api, Apps: []*simphone.App{mapsApp(), {Package: "org.example.service"}}}, params{})
			r.equal(r.listed(params{"contains": "EXAMPLE", "all": true}), "org.example.maps org.example.service")
			r.equal(strings.Contains(r.listed(nil), "org.example.service"), api < 24)

			r.equal(r.do("launch", params{"app": "sim.notes"})["url"], "android-app://sim.notes/sim.notes.MainActivity")
			r.equal(r.do("launch", params{"app": "org.example.maps/.MainActivity", "restart": true})["app"], "org.example.maps")
			r.equal(r.ran("am", "force-stop", "org.example.maps"), 1)
			r.equal(r.do("current_app", nil)["activity"], "org.example.maps.MainActivity")
			r.do("stop_app", params{"app": "org.example.maps"})
			r.equal(r.front() == "org.example.maps", false)

			r.fails(node.Business, "launch", params{"app": "org.example.absent"}, "not installed")
			r.fails(node.Business, "launch", params{"app": "org.example.service"}, "org.example.service")
			r.fails(node.Business, "launch", params{"app": "sim.notes/.Absent"}, "does not exist")
			r.fails(node.Business, "stop_app", params{"app": "org.example.absent"}, "not installed")
			r.fails(node.Invalid, "launch", params{"app": "Maps"}, "need the Droidrun Portal")
			r.fails(node.Invalid, "launch", params{"app": "--user 0; id"}, "not a package")

			const place = `geo:0,0?q='a'&b=$(id);"c"`
			r.do("open_link", params{"url": "GEO" + place[3:]})
			r.equal(r.do("read", params{"target": params{"id": "place"}})["text"], "At "+place)
			r.equal(r.ran("id"), 0)
			r.fails(node.Business, "open_link", params{"url": "otpauth://totp/a"}, "no app")
			r.fails(node.Business, "open_link", params{"url": "geo:0,0", "app": "sim.notes"}, "does not open this link")
			r.fails(node.Denied, "open_link", params{"url": "intent:#Intent;end", "app": "sim.browser"}, "not a plain link")
		})
	}
}

func TestANameThatLooksLikeAPackage(t *testing.T) {
	t.Parallel()
	app := func(pkg, label string) *simphone.App {
		return &simphone.App{Package: pkg, Label: label, Main: mapsApp().Main}
	}
	apps := []*simphone.App{app("org.example.trips", "Trips.example"), app("Old.game", "Game"), app("org.example.mimic", "Old.game")}
	r := start(t, simphone.Options{Portal: simphone.NewPortal, Apps: apps}, params{})
	r.equal(r.do("launch", params{"app": "Trips.example"})["app"], "org.example.trips")
	r.do("stop_app", params{"app": "Old.game"})
	r.equal(r.ran("am", "force-stop", "Old.game"), 1)
	r.fails(node.Business, "launch", params{"app": "Absent.example"}, "not installed")
}

func TestLaunchSaysWhatHappened(t *testing.T) {
	t.Parallel()
	prompt := &simphone.App{Package: "com.android.permissioncontroller", Main: func(a *simphone.Activity) {
		a.Start(".GrantPermissionsActivity", func(a *simphone.Activity) { a.Content = widget.Column(widget.Button("Allow", nil)) })
	}}
	r := start(t, simphone.Options{Portal: simphone.NewPortal, Apps: []*simphone.App{prompt}}, params{})

	r.instead(func(*simphone.Call, func() int) int { return 0 }, "am", "start") // as for an app that crashes at once
	r.fails(node.Business, "launch", params{"app": "sim.notes", "timeout": "200ms"}, "sim.launcher is in front")

	looks := 0
	r.phone.Intercept(func(c *simphone.Call, run func() int) int {
		if begins(c.Argv, []string{"am", "start"}) {
			looks = 3
			return 0
		}
		if begins(c.Argv, []string{"dumpsys", "window", "policy"}) {
			if looks--; looks == 0 {
				_ = r.phone.Launch("sim.notes")
			}
		}
		return run()
	})
	r.equal(r.do("launch", params{"app": "notes"})["app"], "sim.notes")
	r.equal(r.front(), "sim.notes")

	r.instead(func(*simphone.Call, func() int) int { _ = r.phone.Launch(prompt.Package); return 0 }, "am", "start")
	r.equal(fmt.Sprint(r.do("launch", params{"app": "sim.settings"})["notes"]), "[Android is asking for a permission, in front of the app]")

	r.phone.Lock()
	before := r.ran("am")
	r.fails(node.Transient, "launch", params{"app": "sim.notes"}, "locked")
	r.node.Approve = func(string) bool { return false }
	r.fails(node.Denied, "stop_app", params{"app": "com.mobilerun.portal"}, "")
	r.equal(r.ran("am"), before)
}

func TestOnlyTheListedApps(t *testing.T) {
	t.Parallel()
	o := simphone.Options{Portal: simphone.NewPortal, Apps: []*simphone.App{mapsApp()}}
	r := start(t, o, params{"apps": []string{"org.example.*", "sim.notes"}})
	r.equal(r.listed(params{"all": true}), "org.example.maps sim.notes")
	front := r.do("current_app", nil)
	r.equal(fmt.Sprintf("%v|%v|%v", front["app"], front["activity"], front["hidden"]), "||true")

	for action, p := range map[string]params{
		"launch": {"app": "sim.settings/.MainActivity"}, "stop_app": {"app": "sim.settings"}, "uninstall": {"app": "sim.settings"},
		"open_link": {"url": "https://example.com"}, "logcat": {"app": "sim.settings"}, "start_recording": nil,
		"system_key": {"key": "menu"}, "swipe": {"direction": "up"}, "long_press": {"target": params{"x": 100, "y": 300}},
	} {
		r.fails(node.Denied, action, p, "")
	}
	r.fails(node.Denied, "open_link", params{"url": "https://example.com", "app": "sim.browser"}, "not among")
	r.fails(node.Denied, "system_key", params{"key": "next"}, "whichever app")
	r.fails(node.Invalid, "launch", params{"app": "Settings"}, "neither")
	r.equal(r.ran("am")+r.ran("input")+r.ran("screenrecord")+r.ran("pm", "uninstall"), 0)

	r.equal(r.do("open_link", params{"url": "geo:1,2"})["app"], "org.example.maps")
	home := r.do("system_key", params{"key": "home"})
	r.equal(home["truncated"], false)
	r.equal(home["changes"], "the app in front is not among this node's")
}

func TestAnOldPhoneCannotSayWhoOpensALink(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{API: 23, Apps: []*simphone.App{mapsApp()}}, params{"apps": []string{"org.example.maps"}})
	r.fails(node.Denied, "open_link", params{"url": "geo:1,2"}, "before Android 7")
	r.fails(node.Business, "open_link", params{"url": "https://example.com", "app": "org.example.maps"}, "does not open")
	r.do("open_link", params{"url": "geo:1,2", "app": "org.example.maps"})
}
