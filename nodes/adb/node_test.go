package adb_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/adb"
	pb "agentkit/proto/agentkit/v1"
)

func described(config string) *pb.Description {
	return adb.Kind.Describe(&pb.Setup{Config: config})
}

func TestMistakesInTheConfig(t *testing.T) {
	t.Parallel()
	for config, says := range map[string]string{
		`{"local": true, "serial": "a"}`: "leave out serial",
		`{"server": "no port"}`:          "server",
		`{"serial": "a\nb"}`:             "no serial",
		`{"apps": []}`:                   "allows no app",
		`{"apps": ["Settings"]}`:         "not a package",
		`{"apps": ["com.[a"]}`:           "not a package",
		`{"folder": "~/apks"}`:           "${HOME}",
		`{"max_size": "5GiB"}`:           "at most",
	} {
		if got := described(config); len(got.GetProblems()) != 1 || !strings.Contains(got.GetProblems()[0].String(), says) {
			t.Errorf("%s: got %v, want %q", config, got.GetProblems(), says)
		}
	}
}

func TestRisks(t *testing.T) {
	t.Parallel()
	names := func(config string, risk node.Risk) (names []string) {
		for _, action := range described(config).GetActions() {
			if node.Risk(action.GetRisk()) == risk {
				names = append(names, action.GetName())
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := names(`{}`, node.Critical); !slices.Equal(got, []string{"install", "pull", "push", "shell", "uninstall"}) {
		t.Errorf("critical: %v", got)
	}
	if got, want := len(described(`{"read_only": true}`).GetActions()), len(names(`{}`, node.Read)); got != want || len(names(`{"read_only": true}`, node.Read)) != want {
		t.Errorf("read_only leaves %d actions, and there are %d reads", got, want)
	}
}

func TestTwoNodesCannotShareAPhone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		one, other string
		clash      bool
	}{
		{`{}`, `{}`, true},
		{`{"serial": "a"}`, `{"serial": "a"}`, true},
		{`{}`, `{"serial": "a"}`, true},
		{`{"serial": "a", "server": "pi:5037"}`, `{"server": "pi:5037"}`, true},
		{`{"serial": "a"}`, `{"serial": "b"}`, false},
		{`{}`, `{"serial": "a", "server": "pi:5037"}`, false},
	} {
		one, other := described(c.one).GetClaims()[0], described(c.other).GetClaims()[0]
		if got := one == other || adb.Overlap(one, other); got != c.clash {
			t.Errorf("%q and %q: clash is %t", one, other, got)
		}
	}
}

func TestSimulated(t *testing.T) {
	t.Parallel()
	r := &rig{T: t, node: nodetest.Start(t, adb.Kind, nodetest.Setup{Config: params{"serial": "R5CT"}, Unheard: true})}
	if err := os.WriteFile(filepath.Join(r.node.SimDir, "phone", "adb.code"), []byte("271828\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	device := r.do("device", nil)
	r.equal(device["simulated"], true)
	r.equal(device["serial"], "")
	r.equal(device["tree"], "portal")
	r.do("launch", params{"app": "Authenticator"})
	r.equal(r.do("read", params{"target": params{"id": "code"}})["text"], "271828")
}

func TestItStartsWithoutItsPhone(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	r := &rig{T: t, phone: simphone.New(simphone.Options{Model: "Late"})}
	t.Cleanup(func() { _ = r.phone.Close() })
	r.node = nodetest.Start(t, adb.Kind, nodetest.Setup{Config: params{"server": server.Address(), "folder": t.TempDir()}, Real: true, Unheard: true})
	everything := func(says string) {
		t.Helper()
		for action, p := range map[string]params{
			"snapshot": nil, "device": nil, "current_app": nil, "apps": nil, "logcat": nil, "start_recording": nil,
			"launch": {"app": "sim.notes"}, "stop_app": {"app": "sim.notes"}, "uninstall": {"app": "sim.notes"},
			"open_link": {"url": "https://example.com"}, "system_key": {"key": "home"}, "swipe": {"direction": "up"},
			"pull": {"from": "/sdcard/a"}, "shell": {"command": "id"},
		} {
			r.fails(node.Transient, action, p, says)
		}
	}
	everything("phone")
	daemon := server.Attach(t, r.phone, adbd.Options{Unauthorized: true})
	everything("debugging")
	r.equal(len(r.phone.Commands()), 0)
	daemon.Authorize()
	device := r.do("device", nil)
	r.equal(device["model"], "Late")
	r.equal(device["serial"], daemon.Address())
	r.equal(device["simulated"], false)
}

func TestSeveralPhones(t *testing.T) {
	t.Parallel()
	server := adbtest.Start(t)
	one := startWith(t, server, simphone.Options{}, nodetest.Setup{Config: params{}})
	other := startWith(t, server, simphone.Options{}, nodetest.Setup{Config: params{}})
	one.do("launch", params{"app": "sim.notes"})
	other.equal(other.front(), "sim.launcher")
	one.daemon.Unplug()
	other.do("launch", params{"app": "sim.settings"})
	one.replug()
	one.equal(one.front(), "sim.notes")
}

func TestAPhoneLostAfterSending(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{Apps: []*simphone.App{{Package: "org.example.old"}}}, params{})
	for _, c := range []struct {
		class  node.Class
		action string
		p      params
		words  []string
	}{
		{node.Unknown, "system_key", params{"key": "volume_up"}, []string{"input", "keyevent"}},
		{node.Unknown, "swipe", params{"direction": "up"}, []string{"input", "swipe"}},
		{node.Unknown, "open_link", params{"url": "https://example.com"}, []string{"am", "start"}},
		{node.Unknown, "uninstall", params{"app": "org.example.old"}, []string{"pm", "uninstall"}},
		{node.Unknown, "shell", params{"command": "id"}, []string{"id"}},
		{node.Transient, "logcat", nil, []string{"logcat"}},
		{node.Transient, "open_link", params{"url": "https://example.com"}, []string{"cmd", "package", "query-activities"}},
	} {
		before := r.ran(c.words...)
		r.unplugAfter(c.words...)
		r.fails(c.class, c.action, c.p, "")
		r.replug()
		r.equal(r.ran(c.words...), before+1)
	}
}
