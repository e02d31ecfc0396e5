package kernel

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentkit/e2e/kernel/machine"
)

// listProcesses prints the pid of every agentkit process, the youngest first.
const listProcesses = `for p in /proc/[0-9]*; do if [ $p/exe -ef /bin/agentkit ]; then echo ${p#/proc/}; fi; done | sort -rn`

// thermostat returns the repository's dataflow.yml, with each old text replaced
// by the new one after it.
func (g guest) thermostat(oldNew ...string) string {
	g.Helper()
	data, err := os.ReadFile("../../dataflow.yml")
	if err != nil {
		g.Fatal(err)
	}
	text := string(data)
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(text, pair[0]) {
			g.Fatalf("dataflow.yml no longer holds %q", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// lamp is a flow of one LED with no wire, so that only a call can turn it on.
func lamp(config string) string {
	return "nodes: [{id: led, kind: led, config: {" + config + "}}]"
}

// flow is a dataflow file in the guest, with a state folder of its own.
type flow struct {
	guest
	dir string
	job *machine.Job // agentkit run
}

// write saves a dataflow file where any user can run it.
func (g guest) write(yaml string) *flow {
	g.Helper()
	dir := g.sh("cd $(mktemp -d); chmod 777 .; pwd; cat >dataflow.yml <<'END'\n" + yaml + "\nEND")
	f := &flow{guest: g, dir: dir}
	g.Cleanup(func() {
		if g.Failed() {
			g.Logf("agentkit run said:\n%s\nprocesses:\n%s", f.output(), g.sh("ps -o pid,ppid,pgid,stat,args | grep -v ']$'"))
			g.killEverything()
		}
	})
	return f
}

// start runs a dataflow file and waits until all of its nodes are running.
func (g guest) start(yaml string) *flow {
	g.Helper()
	f := g.write(yaml)
	f.launch("")
	f.awaitRunning()
	return f
}

// refuses checks that running a dataflow file fails and says each phrase.
func (g guest) refuses(yaml string, phrases ...string) {
	g.Helper()
	f := g.write(yaml)
	f.launch("")
	g.wantFailure(f.exit(), phrases...)
	g.awaitNoProcesses()
}

// script runs commands in the flow's folder and against its state.
func (f *flow) script(commands string) string {
	return fmt.Sprintf("cd %s; export AGENTKIT_HOME=$PWD/home; %s", f.dir, commands)
}

// launch starts "agentkit run" as root, or as a user.
func (f *flow) launch(user string) {
	command := "agentkit run"
	if user != "" {
		command = fmt.Sprintf("su %s -c 'exec %s'", user, command)
	}
	f.job = f.machine.Start(f.script("echo $$ >pid; exec " + command + " >output 2>&1"))
}

// agentkit runs a verb that must succeed.
func (f *flow) agentkit(args string) string {
	f.Helper()
	return f.sh(f.script("agentkit " + args))
}

// tryAgentkit runs a verb that may fail.
func (f *flow) tryAgentkit(args string) machine.Result {
	f.Helper()
	return f.try(f.script("agentkit " + args))
}

func (f *flow) output() string {
	f.Helper()
	return f.try(f.script("cat output")).Stdout
}

type nodeStatus struct {
	ID       string
	State    string
	PID      int
	Restarts int
}

// awaitStatus waits until "agentkit status" lists nodes that satisfy ok.
func (f *flow) awaitStatus(what string, ok func([]nodeStatus) bool) {
	f.Helper()
	f.eventually(what, func() (any, bool) {
		if f.job.Done() {
			f.Fatalf("the flow ended while waiting for %s", what)
		}
		var status struct{ Nodes []nodeStatus }
		// At the lowest priority, one look lasts until the flow has nothing left to do.
		result := f.try(f.script("renice -n 19 -p $$; agentkit status --json"))
		return result, json.Unmarshal([]byte(result.Stdout), &status) == nil && len(status.Nodes) > 0 && ok(status.Nodes)
	})
}

func (f *flow) awaitRunning() {
	f.Helper()
	f.awaitStatus("every node to run", func(nodes []nodeStatus) bool {
		return !slices.ContainsFunc(nodes, func(n nodeStatus) bool { return n.State != "running" })
	})
}

// awaitLED waits until the LED's node is running after so many restarts, and
// returns its pid.
func (f *flow) awaitLED(restarts int) (pid int) {
	f.Helper()
	f.awaitStatus(fmt.Sprintf("led to run after %d restarts", restarts), func(nodes []nodeStatus) bool {
		return slices.ContainsFunc(nodes, func(n nodeStatus) bool {
			pid = n.PID
			return n.ID == "led" && n.State == "running" && n.Restarts == restarts
		})
	})
	return pid
}

// signalLED signals the LED's first process.
func (f *flow) signalLED(signal string) {
	f.Helper()
	f.sh(fmt.Sprintf("kill -%s %d", signal, f.awaitLED(0)))
}

// exit waits for "agentkit run" to end.
func (f *flow) exit() machine.Result {
	f.Helper()
	return machine.Result{Code: f.wait(f.job).Code, Stderr: f.output()}
}

// interrupt signals the flow's process group as Ctrl-C does, and checks that
// it ends well and leaves nothing behind.
func (f *flow) interrupt() {
	f.Helper()
	f.sh(f.script("kill -INT -$(cat pid)"))
	if result := f.exit(); result.Code != 0 {
		f.Fatalf("after Ctrl-C: %s", result)
	}
	f.awaitNoProcesses()
}

func (g guest) awaitNoProcesses() {
	g.Helper()
	g.eventually("every agentkit process to end", func() (any, bool) {
		pids := g.sh(listProcesses)
		return pids, pids == ""
	})
}

// killEverything ends the guest's agentkit processes so that none can react:
// all are stopped before the first is killed.
func (g guest) killEverything() {
	g.Helper()
	g.try("pids=$(" + listProcesses + "); kill -STOP $pids || true; kill -KILL $pids")
	g.awaitNoProcesses()
}
