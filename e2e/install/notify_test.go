//go:build linux

package install

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/internal/service"
)

// supervised is the binary, started as systemd starts it, with a watchdog of 2 s.
type supervised struct {
	t      *testing.T
	env    []string
	socket *net.UnixConn
	cmd    *exec.Cmd
}

func supervise(t *testing.T, args ...string) supervised {
	t.Helper()
	dir := t.TempDir()
	address := &net.UnixAddr{Name: "@" + filepath.Base(scratch) + "/" + t.Name()}
	socket, err := net.ListenUnixgram("unixgram", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	s := supervised{t: t, socket: socket, env: append(os.Environ(), "AGENTKIT_HOME="+dir)}
	s.cmd = exec.CommandContext(t.Context(), released(t), args...)
	s.cmd.Env = append([]string{"NOTIFY_SOCKET=" + address.Name, "WATCHDOG_USEC=2000000"}, s.env...)
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return s
}

// until returns all that systemd is told, up to and with this state.
func (s supervised) until(state string) (told string) {
	s.t.Helper()
	if err := s.socket.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		s.t.Fatal(err)
	}
	for message := make([]byte, 256); !strings.Contains(told, state); {
		n, err := s.socket.Read(message)
		if err != nil {
			s.t.Fatalf("no %s after %q: %v", state, told, err)
		}
		told += string(message[:n]) + "\n"
	}
	return told
}

func (s supervised) agentkit(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(s.cmd.Path, args...)
	cmd.Env = s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestAFlowIsReadyWhenItsNodesRun(t *testing.T) {
	need(t)
	s := supervise(t, "run", "--sim", "../../dataflow.yml")
	s.until("READY=1")
	if status := s.agentkit("status", "--json"); strings.Count(status, `"state":"running"`) != 3 {
		t.Errorf("when it was ready, the status was %s", status)
	}
	for range 3 {
		s.until("WATCHDOG=1")
	}
	s.agentkit("stop")
	s.until("STOPPING=1")
	if err := s.cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAFlowWithoutItsHardwareIsNeverReady(t *testing.T) {
	need(t)
	file := filepath.Join(t.TempDir(), "flow.yml")
	if err := os.WriteFile(file, []byte("nodes: [{id: led, kind: led, config: {line: no-such-line}}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := supervise(t, "run", file)
	if told, err := s.until("STOPPING=1"), s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != 1 || strings.Contains(told, "READY") {
		t.Errorf("it ended with %v, having told systemd %q", err, told)
	}
}

// A node that has failed makes the flow end with an error, which the unit's Restart would act on.
func TestAStoppedFlowIsNotStartedAgain(t *testing.T) {
	need(t)
	file := filepath.Join(t.TempDir(), "flow.yml")
	const flow = `nodes:
  - {id: sensor, kind: temperature, inputs: {tick: timer/1s}}
  - {id: broken, kind: exec, config: {command: [sh, -c, 'read line; exit 1']}, inputs: {in: sensor/reading}, restart_policy: never}`
	if err := os.WriteFile(file, []byte(flow), 0o600); err != nil {
		t.Fatal(err)
	}
	s := supervise(t, "run", "--sim", file)
	s.until("WATCHDOG=1")
	for turns := 0; !strings.Contains(s.agentkit("status", "--json"), `"state":"failed"`); turns++ {
		if s.until("WATCHDOG=1"); turns > 120 {
			t.Fatal("the node never failed")
		}
	}
	s.agentkit("stop")
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != service.ExitStopped {
		t.Errorf("it ended with %v", err)
	}
}
