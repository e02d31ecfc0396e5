//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/llm/llmtest"
)

// useAdb gives the world a real adb server of its own.
func (e example) useAdb() *adbtest.Server {
	server := adbtest.Start(e.t)
	e.env = append(e.env, server.Env()...)
	return server
}

// newPhone returns a simulated phone that follows the same files as that of a node "phone" under --sim.
func (e example) newPhone(o simphone.Options) *simphone.Phone {
	o.World = filepath.Join(e.home, "sim/phone/phone")
	phone := simphone.New(o)
	e.t.Cleanup(func() { check(e.t, phone.Close()) })
	return phone
}

// movePhoneBehindAdb makes the flow's adb node reach its phone through the real adb server,
// while the board stays simulated. It takes the simulated board out of that node's launch message.
func (e example) movePhoneBehindAdb(o simphone.Options) *adbd.Daemon {
	daemon := e.useAdb().Attach(e.t, e.newPhone(o), adbd.Options{})
	const unsimulated = `path: /bin/bash
    args: [-c, 'exec agentkit node adb < <(sed -uE ''s/"simDir": *"[^"]*"/"simDir":""/'')']`
	flow := e.read("dataflow.yml")
	if strings.Count(flow, "kind: adb") != 1 {
		e.t.Fatalf("want one adb node in:\n%s", flow)
	}
	e.write("dataflow.yml", strings.Replace(flow, "kind: adb", unsimulated, 1))
	return daemon
}

// wantSkill runs a skill that must pass or, given a step, end by failing there.
func (e example) wantSkill(failedStep string, args ...string) {
	e.t.Helper()
	code := 0
	if failedStep != "" {
		code = 1
	}
	r := e.agentkit(code, append([]string{"skill", "run", "--json"}, args...)...)
	var report struct {
		Steps []struct {
			ID string `json:"step_id"`
			OK bool
		}
	}
	check(e.t, json.Unmarshal([]byte(r.stdout), &report))
	got := ""
	if last := report.Steps[len(report.Steps)-1]; !last.OK {
		got = last.ID
	}
	if got != failedStep {
		e.t.Fatalf("want a failure of %q:\n%s%s", failedStep, r.stdout, r.stderr)
	}
}

func TestExampleTwoFactor(t *testing.T) {
	e, _ := copyWebExample(t, "two-factor")
	e.wantSkill("", "unlock", "-f", "dataflow.yml", "--sim")
	daemon := e.movePhoneBehindAdb(simphone.Options{})
	e.serve()

	e.write("state/sim/phone/phone.code", "007123")
	e.wantSkill("accepted", "unlock")
	e.wantLevel("GPIO23", "0")

	e.write("state/sim/phone/phone.code", "482913")
	e.wantSkill("", "unlock")
	check(t, until(func() error { return match(`lock +on \(`, e.read("flow.out")+e.read("flow.err")) })) // max_on may have ended it since
	e.agentkit(0, "call", "lock.set", "state=off")

	daemon.Unplug()
	e.wantSkill("app", "unlock")
	e.wantLevel("GPIO23", "0")
	if log := e.read("site.err"); strings.Count(log, "Wrong code") != 1 || strings.Count(log, "Access granted") != 2 {
		t.Errorf("the site has logged:\n%s", log)
	}
	e.stop()
}

func TestExampleRig(t *testing.T) {
	e := copyExample(t, "rig")
	e.agentkit(0, "skill", "check")
	e.movePhoneBehindAdb(simphone.Options{Portal: simphone.NewPortal})
	e.serve()
	// Only a wait that must run out is brief.
	for _, c := range []struct{ fault, step, inputs string }{
		{"", "", "boot_wait=60s app_wait=60s soak=100ms"},
		{"panic", "booted", "boot_wait=60s app_wait=60s"},
		{"late-panic", "find_panic", "boot_wait=60s app_wait=60s soak=60s"},
		{"silent", "booted", "boot_wait=200ms app_wait=60s"},
		{"offline", "connected", "boot_wait=60s app_wait=200ms"},
		{"stale", "dropped", "app_wait=200ms"},
	} {
		check(t, e.start("device", "device", "-fault", c.fault))
		e.await("the device", "power off", func() string { return e.read("device.out") })
		if c.fault == "" || c.fault == "stale" { // the app shows Connected before the cycle
			e.agentkit(0, "call", "power.set", "state=on")
			e.await("the device", "power on", func() string { return e.read("device.out") })
		}
		e.wantSkill(c.step, strings.Fields("power-cycle rest=0s "+c.inputs)...)
		e.agentkit(0, "call", "power.set", "state=off")
		check(t, e.jobs["device"].cmd.Process.Kill())
		_, err := e.wait("device")
		check(t, err)
	}
	e.stop()
}

const phoneFlow = `
name: settings
policy: {allow: [phone.*]}
nodes:
  - {id: phone, kind: adb}
  - {id: planner, kind: planner}
  - id: watch
    kind: screen-tree
    config: {queries: {wifi: {target: {role: switch, name: Wi-Fi}, get: checked}}}
    inputs: {tree: phone/tree}
  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: watch/wifi}}
`

func TestAPhoneIsWorkedByThePlannerAndDrivesAPin(t *testing.T) {
	t.Parallel()
	e := example{testWorld(t, phoneFlow), t}
	const wifi = `{"role":"switch","name":"Wi-Fi"}`
	model := e.scriptModel(
		always(calling("The switch is in Settings.", "phone.launch", `{"app":"sim.settings"}`)),
		func(s sight) llmtest.Answer {
			return calling("", "phone.click", `{"target":{"ref":%q}}`, s.ref("switch", "Wi-Fi"))
		},
		always(calling("", "finish", `{"answer":"Wi-Fi is on.","checks":[{"action":"phone.read","params":{"target":%s},"condition":"result.checked"}]}`, wifi)))
	e.serve()
	if report := e.taskReportOf(e.agentkit(0, "do", "switch the phone's Wi-Fi on", "--save", "online", "--json")); report.Verdict != "pass" {
		t.Fatalf("got %+v", report)
	}
	model.Close()
	e.awaitPin("led", "GPIO17", 1, "wire")
	if skill := e.read("skills/online.yml"); strings.Contains(skill, "ref:") || !strings.Contains(skill, "Wi-Fi") {
		t.Errorf("the skill is:\n%s", skill)
	}

	e.agentkit(0, "call", "phone.click", "--params", fmt.Sprintf(`{"target":%s}`, wifi))
	e.awaitPin("led", "GPIO17", 0, "wire")
	e.agentkit(0, "call", "phone.launch", "app=sim.notes")
	e.agentkit(0, "skill", "accept", "online")
	e.runSkill(0, "online")
	e.awaitPin("led", "GPIO17", 1, "wire")
	e.stop()
}
