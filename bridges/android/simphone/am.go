package simphone

import (
	"slices"
	"strings"
)

func (p *Phone) am(c *Call, args []string) int {
	switch verb := first(args); verb {
	case "start", "start-activity", "broadcast":
		in, exception := parseIntent(args[1:], pick(verb == "broadcast", nil, []string{"-W", "-S"})...)
		if exception != "" {
			return throw(c, verb, exception)
		}
		if verb != "broadcast" {
			return p.startActivity(c, in)
		}
		p.tellADBKeyboard(in)
		return c.Say("Broadcasting: %s\nBroadcast completed: result=0", in) // whether or not anything received it
	case "force-stop":
		if len(args) != 2 {
			return throw(c, verb, `IllegalArgumentException: Argument expected after "force-stop"`)
		}
		if app := p.app(args[1]); app != nil {
			p.forceStop(app)
		}
		return 0
	}
	return c.Fail(255, "Unknown command: %s", first(args))
}

// startActivity reports failure with the status 0 on all but recent versions.
func (p *Phone) startActivity(c *Call, in intent) int {
	c.Say("Starting: %s", in)
	found, failed := p.resolve(in), pick(p.since(34), 1, 0)
	if len(found) == 0 && in.component != "" {
		pkg, _, _ := strings.Cut(in.component, "/")
		return c.Fail(failed, "Error type 3\nError: Activity class {%s} does not exist.", strings.Replace(in.component, "/.", "/"+pkg+".", 1))
	}
	if len(found) == 0 {
		return c.Fail(failed, "Error: Activity not started, unable to resolve %s", in)
	}
	app := found[0]
	if slices.Contains(in.switches, "-S") {
		p.forceStop(app)
	}
	if len(app.stack) > 0 && in.data == "" {
		c.Fail(0, "Warning: Activity not started, %s", pick(p.front == app,
			"intent has been delivered to currently running top-most instance.", "its current task has been brought to the front"))
	}
	if p.launch(app, in.data); app.Package == launcherPackage {
		p.goHome()
	}
	if slices.Contains(in.switches, "-W") {
		c.Say("Status: ok\nActivity: %s/%s\nWaitTime: 1\nComplete", p.front.Package, p.top().name)
	}
	return 0
}

// monkey only launches.
func (p *Phone) monkey(c *Call, args []string) int {
	if len(args) != 5 || args[0] != "-p" || args[2] != "-c" || args[4] != "1" {
		return c.Fail(255, "usage: monkey -p ALLOWED_PACKAGE -c MAIN_CATEGORY 1")
	}
	for _, arg := range args {
		c.Say("  bash arg: %s", arg)
	}
	found := p.resolve(intent{action: actionMain, pkg: args[1], categories: args[3:4]})
	if len(found) == 0 || args[1] == "" {
		c.Say("** No activities found to run, monkey aborted.")
		return 252
	}
	p.launch(found[0], "")
	return c.Say("Events injected: 1\n## Network stats: elapsed time=9ms (0ms mobile, 0ms wifi, 9ms not connected)")
}
