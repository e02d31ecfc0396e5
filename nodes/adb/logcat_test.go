package adb_test

import (
	"fmt"
	"strings"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
)

// messages returns what follows the tags.
func (r *rig) messages(p params) string {
	r.Helper()
	var all []string
	for line := range strings.Lines(r.do("logcat", p)["text"].(string)) {
		_, message, _ := strings.Cut(line, ": ")
		all = append(all, strings.TrimSpace(message))
	}
	return strings.Join(all, ",")
}

func (r *rig) fillLog() {
	for _, app := range []string{"sim.notes", "sim.settings"} {
		_ = r.phone.Launch(app)
	}
	r.phone.Log("sim.notes", 'D', "Store", "opened")
	r.phone.Log("sim.settings", 'E', "Store", "private")
	r.phone.Log("sim.notes", 'E', "Sync", "Timed out")
}

func TestLogcat(t *testing.T) {
	t.Parallel()
	for _, api := range []int{22, 34} {
		t.Run(fmt.Sprint("API ", api), func(t *testing.T) {
			t.Parallel()
			r := start(t, simphone.Options{API: api}, params{})
			r.fillLog()
			r.equal(r.messages(params{"app": "sim.notes"}), "opened,Timed out")
			r.equal(r.messages(params{"level": "warn", "since": "1h"}), "private,Timed out")
			r.equal(r.messages(params{"tag": "Store"}), "opened,private")
			r.equal(r.messages(params{"contains": "timed OUT"}), "Timed out")
			r.do("stop_app", params{"app": "sim.notes"})
			r.equal(r.messages(params{"app": "sim.notes"}), "opened,Timed out")

			whole, cut := r.do("logcat", nil), r.do("logcat", params{"tag": "Store", "lines": 1})
			r.equal(fmt.Sprint(whole["truncated"], cut["truncated"], cut["count"]), "false true 2")
			r.equal(strings.HasSuffix(cut["text"].(string), " E Store: private\n"), true)
			r.equal(r.messages(params{"after": whole["last"]}), "")
			r.fails(node.Invalid, "logcat", params{"after": "yesterday"}, "not a time")

			r.phone.Log("", 'I', "Big", strings.Repeat("x", 4000))
			r.phone.Log("", 'I', "Big", strings.Repeat("y", 4000))
			r.phone.Log("", 'I', "Big", strings.Repeat("z", 4000))
			big := r.do("logcat", params{"max_bytes": 8192})
			r.equal(big["truncated"] == true && len(big["text"].(string)) <= 8192 && strings.HasSuffix(big["text"].(string), "z\n"), true)
		})
	}
}

func TestLogcatKeepsToTheListedApps(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{}, params{"apps": []string{"sim.notes"}})
	r.fillLog()
	r.equal(r.messages(nil), "opened,Timed out")
}
