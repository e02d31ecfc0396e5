package adb_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/adb"
)

// standInVar makes the test binary one of Android's commands, which the simulated phone at that address carries out.
const standInVar = "ANDROID_STAND_IN"

type standInReply struct {
	Stdout, Stderr []byte
	Status         int
}

func standIn(address string) int {
	var reply standInReply
	conn, err := net.Dial("tcp", address)
	if err == nil {
		err = json.NewEncoder(conn).Encode(append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...))
	}
	if err == nil {
		err = json.NewDecoder(conn).Decode(&reply)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	_, _ = os.Stdout.Write(reply.Stdout)
	_, _ = os.Stderr.Write(reply.Stderr)
	return reply.Status
}

// onPhone leaves on PATH only a real shell, and stand-ins for a phone's commands.
func onPhone(t *testing.T, phone *simphone.Phone) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("there is no POSIX shell")
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	shell, err := exec.LookPath("mksh") // Android's own
	if err != nil {
		shell, err = exec.LookPath("sh")
	}
	must(err)
	self, err := os.Executable()
	must(err)
	bin := t.TempDir()
	must(os.Symlink(shell, filepath.Join(bin, "sh")))
	for name := range strings.FieldsSeq("am cat cmd content date dumpsys getprop id ime input logcat pm ps rm screencap settings sleep uiautomator") {
		must(os.Symlink(self, filepath.Join(bin, name)))
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				defer func() { _ = conn.Close() }()
				var argv []string
				if json.NewDecoder(conn).Decode(&argv) == nil {
					var stdout, stderr bytes.Buffer
					status := phone.Exec(t.Context(), argv, strings.NewReader(""), &stdout, &stderr)
					_ = json.NewEncoder(conn).Encode(standInReply{stdout.Bytes(), stderr.Bytes(), status})
				}
			})
		}
	})
	t.Setenv("PATH", bin)
	t.Setenv(standInVar, listener.Addr().String())
	t.Setenv("GORACE", "atexit_sleep_ms=0")
}

func TestOnThePhoneItself(t *testing.T) {
	field := widget.Field("Message").WithID("message")
	chat := &simphone.App{Package: "org.example.chat", Main: func(a *simphone.Activity) {
		a.Content = widget.Column(field)
		a.Log('W', "Chat", "no network")
	}}
	r := &rig{T: t, phone: simphone.New(simphone.Options{API: 35, Apps: []*simphone.App{chat}})}
	t.Cleanup(func() { _ = r.phone.Close() })
	onPhone(t, r.phone)
	flow, storage := folderOf(t, map[string][]byte{"dataflow.yml": []byte("nodes: []"), "a.txt": []byte("a")}), t.TempDir()
	file := filepath.Join(flow, "dataflow.yml")
	r.node = nodetest.Start(t, adb.Kind, nodetest.Setup{Config: params{"local": true, "folder": flow}, Protected: []string{file}, Real: true, Unheard: true})

	r.do("launch", params{"app": chat.Package})
	const text = "it's \"$(id)\" `id`; id & 100%s \\ * $HOME"
	r.do("type", params{"target": params{"id": "message"}, "text": text})
	r.phone.Do(func() { r.equal(field.Text, text) })
	r.equal(r.ran("id"), 0)
	r.equal(r.messages(params{"app": chat.Package}), "no network")
	r.equal(r.do("screenshot", nil) != nil, true)

	r.do("push", params{"file": "a.txt", "to": filepath.Join(storage, "b.txt")})
	r.equal(r.do("pull", params{"from": filepath.Join(storage, "b.txt")})["name"], "b.txt")
	if err := os.Symlink(flow, filepath.Join(storage, "link")); err != nil {
		t.Fatal(err)
	}
	r.fails(node.Denied, "push", params{"file": "a.txt", "to": file}, "dataflow file")
	r.fails(node.Denied, "push", params{"file": "a.txt", "to": filepath.Join(storage, "link", "dataflow.yml")}, "dataflow file")
	r.fails(node.Denied, "pull", params{"from": file}, "dataflow file")
	program, _ := os.Executable()
	r.fails(node.Denied, "pull", params{"from": program}, "its program")
	r.fails(node.Denied, "shell", params{"command": "id"}, "command node")
}
