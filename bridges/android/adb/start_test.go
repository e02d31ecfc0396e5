//go:build unix

package adb_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentkit/bridges/android/adb"
	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/internal/loopback"
	"agentkit/bridges/android/link"
	"agentkit/internal/process"
)

func script(t *testing.T, path, body string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// Written by a child: a file that this process had open could be busy in another test's fork.
	_, err := link.Local().Run(t.Context(), link.Command{
		Line: "cat >" + link.Quote(path) + "; " + link.Quote("chmod", "+x", path), Stdin: strings.NewReader("#!/bin/sh\n" + body + "\n"),
	})
	must(t, err)
	return path
}

// noServer returns a private server's place, with nothing there, and an adb that starts one there and
// notes its environment in the file beside it. The test's end stops that server.
func noServer(t *testing.T) (*adbtest.Server, adb.Options) {
	place, dir := adbtest.Start(t), t.TempDir()
	place.Kill()
	program, err := adb.FindProgram("")
	must(t, err)
	t.Cleanup(func() { stopServer(place) })
	run := link.Quote(append(append([]string{"env", "TMPDIR=" + dir}, place.Env()...), program)...)
	return place, adb.Options{Address: place.Address(), Program: script(t, filepath.Join(dir, "adb"), `env >>"$0.env"; echo started >>"$0.env"; exec `+run+` "$@"`)}
}

func stopServer(place *adbtest.Server) { _ = place.Command(context.Background(), "kill-server").Run() }

func TestAServerIsStartedWhenNoneRuns(t *testing.T) {
	t.Parallel()
	place, options := noServer(t)
	client, err := adb.NewServer(options)
	must(t, err)
	daemon, err := adbd.Listen(&namedPhone{name: "here"}, adbd.Options{})
	must(t, err)
	defer func() { must(t, daemon.Close()) }()
	l := client.Link(daemon.Address())

	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { wantAnswer(t, l, "here") })
	}
	all.Wait()
	if notes, _ := os.ReadFile(options.Program + ".env"); strings.Count(string(notes), "\nstarted\n") != 1 {
		t.Errorf("adb was run %d times", strings.Count(string(notes), "\nstarted\n"))
	}
	stopServer(place)
	wantAnswer(t, l, "here")
	stopServer(place)
}

func TestTwoProgramsStartAServerAtOnce(t *testing.T) {
	t.Parallel()
	_, options := noServer(t)
	var all sync.WaitGroup
	for range 2 {
		client, err := adb.NewServer(options)
		must(t, err)
		all.Go(func() {
			if _, err := client.Devices(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestTheServerOutlivesTheNodeThatStartedIt(t *testing.T) {
	if address := os.Getenv("NODE_ADDRESS"); address != "" {
		client, err := adb.NewServer(adb.Options{Address: address, Program: os.Getenv("NODE_PROGRAM")})
		must(t, err)
		_, err = client.Devices(t.Context())
		fmt.Println(err)
		return
	}
	t.Parallel()
	place, options := noServer(t)
	output, stdout, err := os.Pipe()
	must(t, err)
	defer output.Close()
	family := process.NewFamily()
	node, err := family.Start("phone", process.Spec{
		Self: true, Args: []string{"-test.run=^" + t.Name() + "$"},
		Env: []string{"NODE_ADDRESS=" + options.Address, "NODE_PROGRAM=" + options.Program, "AGENTKIT_SECRET_PIN=1234"},
	}, nil, stdout, stdout)
	must(t, err)
	must(t, stdout.Close())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Errorf("the node printed %q", line)
	}
	_, _ = io.Copy(io.Discard, output) // ends only if the server does not hold the node's output
	family.Kill(map[string]int{"phone": node.Process.Pid})
	_ = node.Wait()

	_, err = place.Client().Devices(t.Context())
	must(t, err)
	if notes, _ := os.ReadFile(options.Program + ".env"); strings.Contains(string(notes), "AGENTKIT_") {
		t.Error("the server was given AgentKit's variables")
	}
}

func TestAServerThatCannotBeStarted(t *testing.T) {
	t.Parallel()
	port, err := loopback.Reserve()
	must(t, err)
	defer port.Release()
	failing := script(t, filepath.Join(t.TempDir(), "adb"), "echo cannot bind >&2; exit 1")
	for want, options := range map[string]adb.Options{
		"adb cannot be run":            {Address: port.Address, Program: failing + "-absent"},
		"(exit status 1): cannot bind": {Address: port.Address, Program: failing},
	} {
		client, err := adb.NewServer(options)
		must(t, err)
		wantUnreachable(t, client.Link("R58M123"), want)
	}
}

func TestOnlyAServerOnLoopbackIsStarted(t *testing.T) {
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+filepath.Join(t.TempDir(), "socket"))
	client, err := adb.NewServer(adb.Options{Program: "false"})
	must(t, err)
	wantUnreachable(t, client.Link(""), "start it there")
}

func TestAdbIsFoundInTheSDK(t *testing.T) {
	home, sdk := t.TempDir(), t.TempDir()
	inHome, inSDK := script(t, filepath.Join(home, "Android/Sdk/platform-tools/adb"), ""), script(t, filepath.Join(sdk, "platform-tools/adb"), "")
	for _, name := range []string{"PATH", "HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	_, err := adb.FindProgram("")
	wantError(t, err, "apt install adb")
	for _, step := range [][3]string{{"HOME", home, inHome}, {"ANDROID_HOME", sdk, inSDK}, {"PATH", filepath.Dir(inHome), inHome}} {
		t.Setenv(step[0], step[1])
		if got, err := adb.FindProgram(""); got != step[2] {
			t.Errorf("with %s: got %q, %v", step[0], got, err)
		}
	}
}
