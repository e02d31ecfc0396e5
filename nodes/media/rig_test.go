//go:build linux

package media

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

type object = map[string]any

// tapes holds what ALSA's file plugin has been played, under the name of each device.
var tapes string

// TestMain gives ALSA a config with no sound card and no sound server, and takes the user's desktop away.
func TestMain(m *testing.M) {
	if os.Getenv(victimFolder) != "" {
		os.Exit(m.Run())
	}
	var err error
	if tapes, err = os.MkdirTemp("", "tapes"); err != nil {
		panic(err)
	}
	// ALSA says much about a card that it cannot find, which must not bury the cause.
	devices := "pcm.default { type hw; card { @func concat; strings [ { @func card_inum; card no-such-card } ] } }\n"
	for _, name := range []string{"tones", "voice"} {
		devices += fmt.Sprintf("pcm.%s { type file; slave.pcm { type null }; format raw; file %q }\n", name, filepath.Join(tapes, name))
	}
	config := filepath.Join(tapes, "alsa.conf")
	if err := os.WriteFile(config, []byte(devices), 0o600); err != nil {
		panic(err)
	}
	for name, value := range map[string]string{"ALSA_CONFIG_PATH": config, "DISPLAY": "", "WAYLAND_DISPLAY": "", "DBUS_SESSION_BUS_ADDRESS": "", "XDG_RUNTIME_DIR": tapes} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	code := m.Run()
	os.RemoveAll(tapes)
	os.Exit(code)
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs ffmpeg, which -short leaves out")
	}
	for _, program := range append(programs, "ffmpeg") {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// rig is a media node and its folder.
type rig struct {
	t *testing.T
	*nodetest.Node
	dir string
}

func open(t *testing.T, config object, setup nodetest.Setup) rig {
	t.Helper()
	if config["folder"] == nil {
		config["folder"] = t.TempDir()
	}
	setup.Config = config
	r := rig{t, nodetest.Start(t, Kind, setup), config["folder"].(string)}
	r.CallTimeout = time.Minute
	return r
}

func call[R any](r rig, action string, params object) (result R) {
	r.t.Helper()
	text, err := nodetest.Call[json.RawMessage](r.Node, action, params)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err != nil {
		r.t.Fatalf("%s %v: %v", action, params, err)
	}
	return result
}

func (r rig) do(action string, params object) { r.t.Helper(); call[any](r, action, params) }

func (r rig) fails(action string, params object, class node.Class, text string) {
	r.t.Helper()
	if _, err := nodetest.Call[any](r.Node, action, params); err == nil || node.ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		r.t.Errorf("%s %.100v: got %v (%v); want %v with %q", action, params, err, node.ClassOf(err), class, text)
	}
}

func (r rig) write(name string, content []byte) {
	r.t.Helper()
	check(r.t, os.WriteFile(filepath.Join(r.dir, name), content, 0o600))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); <-time.After(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// convert runs ffmpeg, and returns what it wrote and what it complained of.
func convert(t *testing.T, args ...string) (output []byte, said string) {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.Command("ffmpeg", append([]string{"-nostdin", "-v", "error"}, args...)...)
	cmd.Stderr = &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("ffmpeg %q: %v\n%s", args, err, &log)
	}
	return output, log.String()
}
