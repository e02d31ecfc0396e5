package adb_test

import (
	"fmt"
	"slices"
	"strings"

	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
)

var (
	withPortal = simphone.Options{Portal: simphone.NewPortal}
	withDumps  = simphone.Options{}
)

func showing(views ...*widget.View) func(*appPhone, *simphone.Activity) {
	return func(_ *appPhone, a *simphone.Activity) { a.Title, a.Content = "Shop", widget.Column(views...) }
}

func oneButton(p *appPhone, a *simphone.Activity) { showing(p.button("Go", "go"))(p, a) }

func passwordField() *widget.View {
	return widget.Field("Password").With(func(v *widget.View) { v.Password = true })
}

func TestScreen(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	tests := map[string]func(*testing.T){}
	for name, test := range map[string]func(*testing.T, *adbtest.Server){
		"UnpluggedInMidTap": unpluggedInMidTap, "UnpluggedWhileFocusing": unpluggedWhileFocusing, "StalePortal": stalePortal,
		"OtherApp": otherApp, "Password": password, "Hints": hints, "Terminal": terminal, "SecretForAnApp": secretForAnApp,
		"EnterBesideCancel": enterBesideCancel, "PushedOutByKeyboard": pushedOutByKeyboard,
		"SearchBothWays": searchBothWays, "LongDropDown": longDropDown, "SlowLooks": slowLooks, "Screenshots": screenshots,
		"NeverStill": neverStill,
	} {
		tests[name] = func(t *testing.T) { test(t, server) }
	}
	for name, o := range map[string]simphone.Options{
		"Keys": withDumps, "OldKeys": {API: 23}, "Portal": withPortal, "OldPortal": {Portal: simphone.OldPortal}, "ADBKeyboard": {ADBKeyboard: true},
	} {
		tests["TextIsNeverRun/"+name] = func(t *testing.T) { textIsNeverRun(t, server, o) }
	}
	together(t, tests)
}

func textIsNeverRun(t *testing.T, server *adbtest.Server, o simphone.Options) {
	field := widget.Field("Note").With(func(v *widget.View) { v.MultiLine, v.Height = true, 600 })
	r := startScreen(t, server, o, nil, showing(field))
	const line = `-d 'a' "b" $(reboot) ` + "`reboot`" + `; reboot && reboot | reboot > f \ %s 100%  %%s * ~ #:s:`
	for _, text := range []string{line, "one\nreboot\n\n" + line + "\n"} {
		if got := r.do("type", keyed{"target": byName("Note"), "text": text})["value"]; got != text {
			t.Errorf("read back %q, want %q", got, text)
		}
		r.contains(field, text)
	}
	if r.ran("reboot") > 0 {
		t.Errorf("the text was run: %q", r.Commands())
	}
}

func unpluggedInMidTap(t *testing.T, server *adbtest.Server) {
	r := startScreen(t, server, withPortal, nil, oneButton)
	r.Intercept(func(c *simphone.Call, run func() int) int {
		status := run()
		if c.Argv[0] == "input" {
			r.daemon.Unplug()
			r.daemon.Plug() // so that a second tap could arrive
		}
		return status
	})
	r.fails(node.Unknown, "click", keyed{"target": byName("Go"), "timeout": "20s"})
	r.do("wait", keyed{"target": byName("Go"), "timeout": "25s"})
	r.saw("go")
}

func unpluggedWhileFocusing(t *testing.T, server *adbtest.Server) {
	for action, params := range map[string]keyed{"type": {"text": "x"}, "press": {"key": "x"}} {
		r := startScreen(t, server, withDumps, nil, showing(widget.Field("Note")))
		r.Intercept(func(c *simphone.Call, run func() int) int {
			if c.Argv[0] == "uiautomator" && r.ran("input") > 0 {
				r.daemon.Unplug()
			}
			return run()
		})
		params["target"] = byName("Note")
		if r.fails(node.Unknown, action, params); r.ran("input") != 1 {
			t.Errorf("%s sent %d gestures", action, r.ran("input"))
		}
	}
}

func stalePortal(t *testing.T, server *adbtest.Server) {
	r := startScreen(t, server, withPortal, nil, oneButton)
	r.do("snapshot", nil, "Go")
	r.WedgePortal(true)
	r.fails(node.Perception, "click", keyed{"target": byName("Go"), "timeout": "300ms"}, "stale tree")
	r.saw()
	r.WedgePortal(false)
	r.do("click", keyed{"target": byName("Go")})
	r.saw("go")
}

func otherApp(t *testing.T, server *adbtest.Server) {
	r := startScreen(t, server, withPortal, keyed{"apps": []string{shownApp}}, oneButton)
	r.do("screenshot", nil)
	if err := r.Launch("sim.authenticator"); err != nil {
		t.Fatal(err)
	}
	for action, params := range map[string]keyed{
		"snapshot": nil, "screenshot": nil, "click": {"target": keyed{"x": 500, "y": 500}}, "press": {"key": "Enter"}, "scroll": {"direction": "down"},
	} {
		r.fails(node.Denied, action, params, "sim.authenticator")
	}
	if r.ran("input") > 0 || r.ran("screencap") > 1 {
		t.Errorf("the app was touched or pictured: %q", r.Commands())
	}
	if result := fmt.Sprint(r.do("back", nil)); r.ran("input") != 1 || strings.Contains(result, "482913") {
		t.Errorf("back gave %s", result)
	}
}

func password(t *testing.T, server *adbtest.Server) {
	field := passwordField().With(func(v *widget.View) { v.MaxLength = 8 })
	r := startScreen(t, server, withPortal, nil, showing(field))
	if result := r.do("type", keyed{"target": byName("Password"), "text": "hunt"}, "only its length"); result["truncated"] != false {
		t.Errorf("a login could not pass on %v", result)
	}
	r.do("type", keyed{"target": byName("Password"), "text": "é🙂", "append": true}, "only its length")
	r.contains(field, "hunté🙂")
	if message := r.fails(node.Business, "type", keyed{"target": byName("Password"), "text": "hunter-two"}); strings.Contains(message, "hunter") {
		t.Errorf("the password shows in: %s", message)
	}
}

// hints is on a phone whose dumps give an empty field's hint as its text, and an emoji as two dots.
func hints(t *testing.T, server *adbtest.Server) {
	field := widget.Field("Note")
	r := startScreen(t, server, simphone.Options{API: 25, ADBKeyboard: true}, nil, showing(field))
	for _, step := range []struct {
		text string
		add  bool
		want string
		note string
	}{{"a", true, "a", "its hint"}, {"🙂", true, "a🙂", "two dots"}, {"", false, "", "its hint"}} {
		if got := r.do("type", keyed{"target": byName("Note"), "text": step.text, "append": step.add}, step.note)["value"]; got != step.want {
			t.Errorf("read back %q, want %q", got, step.want)
		}
		r.contains(field, step.want)
	}
}

func terminal(t *testing.T, server *adbtest.Server) {
	screen := widget.Field("").With(func(v *widget.View) { v.Class, v.Text, v.Height = "com.termux.view.TerminalView", "$ ", 600 })
	r := startScreen(t, server, withPortal, nil, showing(screen))
	target := keyed{"role": "terminal"}
	r.fails(node.Denied, "type", keyed{"target": target, "text": "ls"}, "terminal")
	r.fails(node.Denied, "press", keyed{"key": "a"}, "terminal")
	r.fails(node.Denied, "press", keyed{"key": "ArrowUp", "target": target}, "terminal")
	r.fails(node.Invalid, "type", keyed{"target": target, "text": "ls\n"}, "line break")
	r.contains(screen, "$ ")
	r.node.Approve = nil
	r.do("type", keyed{"target": target, "text": "ls"}, "nor read back")
	r.contains(screen, "$ ls")
}

func secretForAnApp(t *testing.T, server *adbtest.Server) {
	field := passwordField()
	r := startScreen(t, server, withPortal, nil, showing(widget.Field("User"), field))
	typing := keyed{"target": byName("Password"), "text": "hunter-two"}
	r.node.SecretSites = []string{shownApp, "*.example.shop", "app:com.example", "app:" + shownApp + ".beta"}
	r.fails(node.Denied, "type", typing, "is in app:"+shownApp)
	r.node.SecretSites = []string{"app:" + shownApp}
	r.fails(node.Denied, "type", keyed{"target": byName("User"), "text": "hunter-two"}, "password field")
	r.contains(field, "")
	r.do("type", typing)
	r.contains(field, "hunter-two")
}

func enterBesideCancel(t *testing.T, server *adbtest.Server) {
	r := startScreen(t, server, withPortal, nil, func(p *appPhone, a *simphone.Activity) {
		pay := p.button("Pay now", "pay")
		amount := widget.Field("Amount").With(func(v *widget.View) { v.OnEnter = pay.OnClick })
		showing(amount, widget.Row(p.button("Cancel", "cancel"), pay))(p, a)
	})
	r.fails(node.Denied, "press", keyed{"key": "Enter", "target": byName("Amount")}, "Pay now")
	r.saw()
}

// pushedOutByKeyboard plays an app that is resized for the keyboard, which the simulated phone does not do itself.
func pushedOutByKeyboard(t *testing.T, server *adbtest.Server) {
	var save *widget.View
	r := startScreen(t, server, withPortal, nil, func(p *appPhone, a *simphone.Activity) {
		save = p.button("Save", "save")
		showing(widget.Field("Note"), save)(p, a)
	})
	r.Intercept(func(c *simphone.Call, run func() int) int {
		if closes := slices.Equal(c.Argv, []string{"input", "keyevent", "4"}); closes || len(c.Argv) > 1 && c.Argv[1] == "text" {
			r.Do(func() { save.Gone = !closes })
		}
		return run()
	})
	for _, target := range []keyed{{"ref": r.do("read", keyed{"target": byName("Save")})["ref"]}, byName("Save")} {
		r.do("click", keyed{"target": byName("Note")})
		r.do("type", keyed{"target": byName("Note"), "text": "milk"})
		r.fails(node.Perception, "read", keyed{"target": target, "timeout": 0})
		r.do("click", keyed{"target": target, "timeout": 0}, "keyboard was closed")
	}
	r.saw("save", "save")
}
