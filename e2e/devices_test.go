//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
)

// devices runs that verb, and checks that it prints the patterns in order.
func (e example) devices(code int, args string, patterns ...string) string {
	e.t.Helper()
	r := e.agentkit(code, strings.Fields("devices "+args)...)
	wantInOrder(e.t, r.stdout+r.stderr, patterns...)
	return r.stdout
}

func TestDevicesConnectsSetsUpAndChecks(t *testing.T) {
	t.Parallel()
	e := example{testWorld(t, ""), t}
	server := e.useAdb()
	e.devices(0, "", "No phones")
	e.devices(0, "--json", `^\[\]`)
	e.devices(0, "list --json", `^\[\]`)
	e.devices(1, "check", `link +error: no phone`, `fix: agentkit devices`)
	e.devices(1, "disconnect", "no phone")
	e.devices(2, "connect 127.0.0.1:port", "HOST:PORT")
	e.devices(2, "disconnect 127.0.0.1:port", "HOST:PORT")
	e.devices(2, "pair 127.0.0.1:1", "CODE is missing")
	e.devices(2, "pair 127.0.0.1:1 12345", "six digits")
	e.devices(2, "--server nowhere", "a host and a port")
	e.devices(2, "chek", `unexpected argument "chek" \(did you mean "check"`, "the verbs are list, check, pair")

	daemon, err := adbd.Listen(e.newPhone(simphone.Options{}), adbd.Options{Model: "Simulated"})
	check(t, err)
	defer func() { check(t, daemon.Close()) }()
	first := daemon.Address()
	e.devices(1, "pair "+first+" 123456", "too old to pair|pairing with") // the simulated phone does not pair
	e.devices(0, "connect "+first, first+": connected")
	e.devices(0, "connect --json "+first, `^\{"serial":"`+first+`"\}`)
	e.devices(0, "check", first, "Android 14", "sim.launcher", `\d+ elements, from uiautomator`, "1080 × 2400", "warning: only ASCII", "fix: agentkit devices setup")

	shy := server.Attach(t, e.newPhone(simphone.Options{}), adbd.Options{Unauthorized: true})
	second := shy.Address()
	e.devices(0, "", first+` +ready +network +Simulated`, second+`: unlock it and accept`)
	var listed []struct {
		Serial, State, Advice string
		Ready                 bool
	}
	check(t, json.Unmarshal([]byte(e.devices(0, "--json")), &listed))
	for _, d := range listed {
		if len(listed) != 2 || d.Ready != (d.Serial == first) || d.Ready != (d.Advice == "") || d.Ready != (d.State == "device") {
			t.Errorf("got %+v", listed)
		}
	}
	e.devices(1, "check --json --serial "+second, `"ok":false`, "unauthorized")
	shy.Authorize()
	e.devices(1, "check", second)
	e.devices(2, "disconnect", "ADDRESS is missing")
	e.devices(1, "disconnect 127.0.0.1:1", "is not connected: give one of", second)

	e.write("portal.apk", string(simphone.APK("com.mobilerun.portal")))
	e.devices(2, "setup dataflow.yml -s "+second, "not a zip")
	e.devices(0, "setup portal.apk -s "+second, "com.mobilerun.portal: installed")
	e.devices(0, "check -s "+second, "from portal", "through portal")
	e.devices(0, "check -s "+first, "from uiautomator")

	e.devices(0, "disconnect "+second, second+": disconnected")
	e.devices(0, "disconnect --json", `^\{"serial":"`+first+`"\}`)
	e.devices(0, "", "No phones")
}

// hostedPhone is a simulated phone with this machine's processor. What is pushed to it really runs.
type hostedPhone struct {
	*simphone.Phone
	// folder stands for /data/local/tmp.
	folder string
}

func (p hostedPhone) program() string { return filepath.Join(p.folder, "agentkit") }

// Push has another process write the file. A child that a parallel test starts would
// inherit this one's descriptor for a moment, and the program would fail as "text file busy".
func (p hostedPhone) Push(ctx context.Context, _ string, mode fs.FileMode, content io.Reader) error {
	write := exec.CommandContext(ctx, "sh", "-c", `cat >"$0"`, p.program())
	write.Stdin = content
	return errors.Join(write.Run(), os.Chmod(p.program(), mode))
}

func (p hostedPhone) Run(ctx context.Context, c link.Command) (int, error) {
	if args, ok := strings.CutPrefix(c.Line, "/data/local/tmp/agentkit "); ok {
		c.Line = link.Quote(p.program()) + " " + args
		return link.Local().Run(ctx, c)
	}
	// Only on Android is `local` the default, so here a file switches it on.
	if line, ok := strings.CutPrefix(c.Line, "cd /data/local/tmp && "); ok && strings.Contains(line, "--with adb") {
		c.Line = "cd " + link.Quote(p.folder) + " && PATH=$PWD/bin:$PATH " + strings.Replace(line, "--with adb", "-f local.yml", 1)
		return link.Local().Run(ctx, c)
	}
	return p.Phone.Run(ctx, c)
}

// addStandIns fills bin with Android's commands, each of which has the simulated phone carry it out.
func (e example) addStandIns(server *adbtest.Server, serial string) {
	adb := link.Quote(slices.Concat([]string{"env"}, server.Env(), []string{"adb", "-s", serial, "shell"})...)
	e.write("stand-in", "#!/bin/bash\nexec "+adb+` "$(printf '%q ' "${0##*/}" "$@")"`+"\n")
	r, err := e.run("sh", "-ec", `mkdir bin; for name in cat cmd content dumpsys getprop pm rm settings uiautomator; do install stand-in bin/$name; done`)
	if err != nil || r.code != 0 {
		e.t.Fatal(err, r.stderr)
	}
}

func TestDevicesPushesAProgramThatReadsTheScreen(t *testing.T) {
	t.Parallel()
	abi := map[string]string{"amd64": "x86_64", "arm64": "arm64-v8a"}[runtime.GOARCH]
	if abi == "" {
		t.Skip("needs a 64-bit PC or board")
	}
	e := example{testWorld(t, ""), t}
	phone := hostedPhone{e.newPhone(simphone.Options{}), e.dir}
	phone.Intercept(func(c *simphone.Call, run func() int) int {
		if strings.Join(c.Argv, " ") != "getprop ro.product.cpu.abilist" {
			return run()
		}
		return c.Say("%s", abi)
	})
	server := e.useAdb()
	daemon := server.Attach(t, phone, adbd.Options{})

	e.devices(2, "push "+filepath.Join(binDir, "agentkit-native"), "linked dynamically", "GOARCH="+runtime.GOARCH+" go build")
	if _, err := os.Stat(phone.program()); err == nil {
		t.Error("an unfit program was copied")
	}
	printed := e.devices(0, "push", `/data/local/tmp/agentkit: agentkit \S+ runs on the phone`, `adb -s \S+ shell .*AGENTKIT_HOME=`)

	e.addStandIns(server, daemon.Address())
	e.write("local.yml", "nodes: [{id: adb, kind: adb, config: {local: true}}]")
	_, start, _ := strings.Cut(printed, "\n")
	r, err := e.run("sh", "-c", start)
	check(t, err)
	wantInOrder(t, r.stdout+r.stderr, `^\{"ok":true`, "sim.launcher", "Notes")
}
