package simphone

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// command is a program that is over at once. It runs under the phone's lock.
type command func(c *Call, args []string) int

func (p *Phone) run(ctx context.Context, c *Call) int {
	name, args := c.Name(), c.Argv[1:]
	if name == "cmd" && p.since(24) && len(args) > 0 {
		if name, args = p.cmdService(args[0]), args[1:]; name == "" {
			return c.Fail(20, "cmd: Can't find service: %s", c.Argv[1])
		}
	} else if name == "statusbar" || name == "package" {
		return p.shell.NotFound(c)
	}
	switch {
	case name == "uiautomator":
		return p.uiautomator(ctx, c, args)
	case name == "screencap":
		return p.screencap(c, args)
	case name == "screenrecord":
		return p.screenrecord(ctx, c, args)
	case name == "logcat":
		return p.logcat(ctx, c, args)
	case (name == "pm" || name == "package") && first(args) == "install":
		return p.installAPK(c, args[1:])
	}
	if command := p.command(name); command != nil {
		return p.locked(c, command, args)
	}
	if tool := p.shell.Tool(name); tool != nil {
		return tool(ctx, c)
	}
	return p.shell.NotFound(c)
}

// cmdService returns the program that stands behind a service of cmd, or "".
func (p *Phone) cmdService(service string) string {
	switch {
	case service == "activity":
		return "am"
	case service == "package", service == "statusbar", service == "settings" && p.since(26), service == "input" && p.since(31):
		return service
	}
	return ""
}

func (p *Phone) command(name string) command {
	switch name {
	case "input":
		return p.input
	case "dumpsys":
		return p.dumpsys
	case "am":
		return p.am
	case "monkey":
		return p.monkey
	case "pm", "package":
		return p.pm
	case "content":
		return p.content
	case "settings":
		return p.settingsTool
	case "ime":
		return p.ime
	case "wm":
		return p.wm
	case "statusbar":
		return p.statusBar
	case "service":
		return p.service
	case "getprop":
		return p.getprop
	case "date":
		return date
	case "ps":
		return p.ps
	case "pidof":
		return p.pidof
	}
	return nil
}

// locked holds a command's output back until the lock is free, so that a slow reader stalls nobody else.
func (p *Phone) locked(c *Call, run command, args []string) (status int) {
	var stdout, stderr bytes.Buffer
	buffered := *c
	buffered.Stdout, buffered.Stderr = &stdout, &stderr
	p.Do(func() { status = run(&buffered, args) })
	_, _ = stdout.WriteTo(c.Stdout)
	_, _ = stderr.WriteTo(c.Stderr)
	return status
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// throw fails as a system service's command does when it throws.
func throw(c *Call, verb, exception string) int {
	return c.Fail(255, "\nException occurred while executing '%s':\njava.lang.%s\n\tat android.os.ShellCommand.exec(ShellCommand.java:38)", verb, exception)
}

func (p *Phone) getprop(c *Call, args []string) int {
	const releases = "5.0 5.1 6.0 7.0 7.1 8.0.0 8.1.0 9 10 11 12 12 13 14 15 16"
	properties := map[string]string{
		"ro.product.model": p.options.Model, "ro.product.manufacturer": "AgentKit", "ro.product.brand": "AgentKit",
		"ro.product.name": "simphone", "ro.product.device": "simphone", "ro.serialno": "SIMPHONE01",
		"ro.build.version.sdk": strconv.Itoa(p.options.API), "ro.build.version.release": strings.Fields(releases)[p.options.API-21],
		"ro.product.cpu.abi": "arm64-v8a", "ro.product.cpu.abilist": "arm64-v8a,armeabi-v7a,armeabi", "sys.boot_completed": "1",
	}
	if len(args) > 0 {
		value, set := properties[args[0]]
		return c.Say("%s", pick(set, value, first(args[1:])))
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		c.Say("[%s]: [%s]", key, properties[key])
	}
	return 0
}

// date tells the time in the phone's zone, which is UTC.
func date(c *Call, args []string) int {
	now := time.Now().UTC()
	if len(args) == 0 {
		return c.Say("%s", now.Format(time.UnixDate))
	}
	text, ok := strings.CutPrefix(args[0], "+")
	text = strings.ReplaceAll(text, "%s", strconv.FormatInt(now.Unix(), 10))
	for verb, layout := range map[string]string{"%Y": "2006", "%m": "01", "%d": "02", "%H": "15", "%M": "04", "%S": "05", "%z": "-0700"} {
		text = strings.ReplaceAll(text, verb, now.Format(layout))
	}
	if !ok || len(args) > 1 || strings.Contains(text, "%") {
		return c.Fail(1, "date: bad date '%s'", args[0])
	}
	return c.Say("%s", text)
}

// ps lists the apps. From API 26 it needs -A for that, which before then is a name to look for.
func (p *Phone) ps(c *Call, args []string) int {
	if len(args) > 1 || len(args) == 1 && args[0] != "-A" && args[0] != "-e" {
		return c.Fail(1, "ps: Unknown option '%s'", args[len(args)-1])
	}
	c.Say("USER           PID  PPID     VSZ    RSS WCHAN            ADDR S NAME")
	if p.since(26) != (len(args) == 1) {
		return 0
	}
	c.Say("system       %5d   360 2311424 301220 0                   0 S system_server", systemPID)
	for _, app := range p.apps {
		if app.pid != 0 {
			c.Say("u0_a%-8d %5d   360 1402312 120448 0                   0 S %s", app.uid%10000, app.pid, app.Package)
		}
	}
	return 0
}

func (p *Phone) pidof(c *Call, args []string) int {
	if len(args) != 1 {
		return c.Fail(1, "pidof: Needs 1 argument")
	}
	var pids []string
	for _, pid := range p.shell.PIDs(args[0]) {
		pids = append(pids, strconv.Itoa(pid))
	}
	if app := p.app(args[0]); app != nil && app.pid != 0 {
		pids = append(pids, strconv.Itoa(app.pid))
	}
	if len(pids) == 0 {
		return 1
	}
	return c.Say("%s", strings.Join(pids, " "))
}
