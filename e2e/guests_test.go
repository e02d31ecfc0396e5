//go:build linux

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"agentkit/core/client"
	"agentkit/core/task"
	"agentkit/internal/home"
)

// visitor works a flow as a protocol's front end does.
type visitor struct {
	t *testing.T
	client.Guest
}

func visit(t *testing.T, state string) visitor {
	t.Helper()
	var c *client.Client
	check(t, until(func() (err error) {
		c, err = client.Open(t.Context(), home.Home(state).Flow("shop"), patience)
		return err
	}))
	t.Cleanup(c.Close)
	return visitor{t, c.Guest(client.Identity{Name: "mcp", Via: "mcp", Connection: "one"})}
}

// call begins one in a context. With a key, it does not wait for the end.
func (v visitor) call(action, params, key string) task.Task {
	v.t.Helper()
	request := task.Request{Work: task.Work{Action: action}, Params: json.RawMessage(params), Context: "talk", Key: key}
	if key == "" {
		request.Wait = patience
	}
	begun, err := v.Start(v.t.Context(), request)
	check(v.t, err)
	return begun
}

// await returns once a task's JSON matches.
func (v visitor) await(begun task.Task, pattern string) {
	v.t.Helper()
	check(v.t, until(func() error {
		now, err := v.Task(v.t.Context(), begun.ID)
		text, _ := json.Marshal(now)
		if err != nil {
			return err
		}
		return match(pattern, string(text))
	}))
}

const guestFlow = `
name: shop
nodes:
  - {id: counter, path: programs, args: counter}` + ledgerNode

func TestAGuestIsAskedAboutInTheTerminalAndNotReplayedAfterACrash(t *testing.T) {
	t.Parallel()
	w := testWorld(t, guestFlow+"policy: {allow: [ledger.add]}")
	s := openScreen(t, w, "agentkit", "run", "--sim")
	v := visit(t, w.home)
	lingering := v.call("counter.linger", "", "")
	r, err := w.run("agentkit", "approvals")
	check(t, err)
	check(t, match(`mcp wants counter.linger \(act\); --rest-of-run lasts while this client is connected`, r.stdout))
	s.answer(`\[a\]ll counter.linger while this client is connected`, "a\n")
	s.answer(`lingering`, "")
	_, err = v.Cancel(t.Context(), lingering.ID)
	check(t, err)

	// Enter alone does not allow a repeat.
	repeat := v.call("counter.linger", "", "")
	s.answer(`again: its last attempt.*\s+Allow it a second time\? \[y\]es, \[N\]o`, "\n")
	v.await(repeat, `"failed".*denied by owner`)
	lingering = v.call("counter.linger", "", "last")
	s.answer(`(?s)(a second time.*){2}`, "y\n")
	v.await(lingering, `"outcome":"running"`)
	queued := v.call("ledger.add", `{"id":"x"}`, "queued")

	check(t, w.jobs["screen"].cmd.Process.Kill())
	_, err = w.wait("screen")
	check(t, err)
	check(t, until(w.nothingLeft))
	check(t, w.start("run", "agentkit", "run", "--sim"))
	v = visit(t, w.home)
	v.await(lingering, `"failed".*not repeated.*outcome of 1 is UNKNOWN`)
	if again := v.call("ledger.add", `{"id":"x"}`, "queued"); again.ID != queued.ID || again.State != task.Failed {
		t.Errorf("got %+v", again)
	}
	v.call("ledger.add", `{"id":"new"}`, "")
	check(t, match(`\Anew\n\z`, w.read("ledger")))
	example{w, t}.agentkit(0, "stop")
	_, err = w.wait("run")
	check(t, err)
}

func TestTasksOnAFullDisk(t *testing.T) {
	t.Parallel()
	w := testWorld(t, guestFlow+"policy: {allow: [counter.linger, ledger.add]}")
	disk := mountSmallDisk(t, w)
	check(t, w.start("run", disk.command("run", "--sim")...))
	v := visit(t, filepath.Dir(disk.filler))
	lingering := v.call("counter.linger", "", "open")
	v.await(lingering, `"outcome":"running"`)

	disk.fill()
	_, err := v.Start(t.Context(), task.Request{Work: task.Work{Action: "ledger.add"}, Params: json.RawMessage(`{"id":"x"}`)})
	if err == nil || match("not begun, since it could not be recorded", err.Error()) != nil {
		t.Errorf("a new task: %v", err)
	}
	disk.fill()
	read, err := v.Start(t.Context(), task.Request{Work: task.Work{Action: "core.sleep"}, Params: json.RawMessage(`{"for":"1ms"}`), Wait: patience})
	check(t, err)
	check(t, match(`^Completed.*Evidence is MISSING`, read.Summary))
	disk.fill()
	_, err = v.Cancel(t.Context(), lingering.ID)
	check(t, err)
	v.await(lingering, `"canceled".*Evidence is MISSING`)

	check(t, os.Remove(disk.filler))
	v.await(lingering, `"canceled".*outcome of 1 is UNKNOWN\."`)
	v.call("ledger.add", `{"id":"new"}`, "")
	check(t, match(`\Anew\n\z`, w.read("ledger")))
	disk.agentkit(0, "", "stop")
	check(t, w.jobs["disk"].cmd.Process.Kill())
	for _, job := range []string{"run", "disk"} {
		_, err = w.wait(job)
		check(t, err)
	}
}
