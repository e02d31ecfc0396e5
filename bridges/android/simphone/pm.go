package simphone

import (
	"slices"
	"strings"
)

func (p *Phone) pm(c *Call, args []string) int {
	switch verb := first(args); {
	case verb == "list" && first(args[1:]) == "packages":
		return p.listPackages(c, args[2:])
	case verb == "path" && len(args) == 2:
		if app := p.app(args[1]); app != nil {
			return c.Say("package:%s", app.apkPath())
		}
		return 1
	case verb == "uninstall" && len(args) == 2:
		app := p.app(args[1])
		if app == nil || app.system {
			c.Say("Failure [DELETE_FAILED_INTERNAL_ERROR]")
			return pick(p.since(24), 1, 0)
		}
		p.forceStop(app)
		p.dropComponents(enabledKeyboards, app.Package)
		p.apps = slices.DeleteFunc(p.apps, func(other *install) bool { return other == app })
		p.refreshIcons()
		return c.Say("Success")
	case (verb == "query-activities" || verb == "resolve-activity") && p.since(24):
		return p.queryActivities(c, verb, args[1:])
	}
	return c.Fail(255, "Unknown command: %s", first(args))
}

func (app *install) apkPath() string {
	return pick(app.system, "/system/app/", "/data/app/") + app.Package + "-1/base.apk"
}

func (p *Phone) listPackages(c *Call, args []string) int {
	var options []string
	for ; strings.HasPrefix(first(args), "-"); args = args[1:] {
		if options = append(options, args[0]); !slices.Contains([]string{"-3", "-s", "-e", "-f"}, args[0]) {
			return c.Fail(255, "Error: Unknown option: %s", args[0])
		}
	}
	for _, app := range p.apps {
		if strings.Contains(app.Package, first(args)) && !slices.Contains(options, pick(app.system, "-3", "-s")) {
			c.Say("package:%s%s", pick(slices.Contains(options, "-f"), app.apkPath()+"=", ""), app.Package)
		}
	}
	return 0
}

func (p *Phone) queryActivities(c *Call, verb string, args []string) int {
	in, exception := parseIntent(args, "--brief", "--components")
	if exception == "" && len(in.switches) != 1 {
		exception = "IllegalArgumentException: only --brief and --components are simulated"
	}
	if exception != "" {
		return throw(c, verb, exception)
	}
	const details = "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false"
	found, brief := p.resolve(in), in.switches[0] == "--brief"
	switch {
	case len(found) == 0:
		return c.Say("No %s found", pick(verb == "resolve-activity", "activity", "activities"))
	case verb == "resolve-activity":
		return c.Say("%s%s/%s", pick(brief, details+"\n", ""), found[0].Package, mainActivity)
	case brief:
		c.Say("%d activities found:", len(found))
	}
	for i, app := range found {
		if brief {
			c.Say("  Activity #%d:\n    %s", i, details)
		}
		c.Say("%s%s/%s", pick(brief, "    ", ""), app.Package, mainActivity)
	}
	return 0
}
