//go:build linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"agentkit/internal/certtest"
)

// natsConfigVar makes this test binary a NATS server with that config.
const natsConfigVar = "E2E_NATS_CONFIG"

// serveNATS prints its ports once it has joined its peers, and ends with its standard input.
func serveNATS(config string) error {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.Start()
	if err := until(func() error {
		if !s.ReadyForConnections(time.Second) || s.NumRemotes() < len(options.Routes) {
			return errors.New("the server has not joined its cluster")
		}
		return nil
	}); err != nil {
		return err
	}
	fmt.Println(s.Addr(), s.ClusterAddr())
	_, _ = bufio.NewReader(os.Stdin).ReadByte()
	return nil
}

// natsServer is one process of a cluster. It keeps its addresses when it is started again.
type natsServer struct {
	clients, routes string
	cmd             *exec.Cmd
}

func (s *natsServer) start(t *testing.T, w *world, peers []*natsServer) {
	t.Helper()
	var routes []string
	for _, peer := range peers {
		if peer != s && peer.cmd != nil {
			routes = append(routes, `"nats://`+peer.routes+`"`)
		}
	}
	config := fmt.Sprintf(`listen: %q
cluster {name: test, listen: %q, routes: [%s]}
tls {cert_file: server.crt, key_file: server.key, ca_file: ca.crt, verify: true, timeout: 30}
include users.json`, s.clients, s.routes, strings.Join(routes, ","))
	check(t, os.WriteFile(w.path("nats.conf"), []byte(config), 0o600))
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, []string{natsConfigVar + "=nats.conf"}, os.Stderr
	_, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	check(t, errors.Join(inErr, outErr, cmd.Start()))
	s.cmd = cmd
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed
	_, err = fmt.Fscan(out, &s.clients, &s.routes)
	check(t, err)
}

// startCluster gives three servers with the users that the docs print.
func startCluster(t *testing.T, w *world) (cluster []*natsServer) {
	t.Helper()
	page, err := os.ReadFile("../docs/nats.md")
	check(t, err)
	check(t, os.WriteFile(w.path("users.json"), regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(page)[1], 0o600))
	ca, err := certtest.Issue(w.dir, "ca", nil, time.Hour)
	check(t, err)
	for _, name := range []string{"server", "client"} {
		_, err := certtest.Issue(w.dir, name, ca, time.Hour)
		check(t, err)
	}
	for range 3 {
		s := &natsServer{clients: "127.0.0.1:-1", routes: "127.0.0.1:-1"}
		s.start(t, w, cluster)
		cluster = append(cluster, s)
	}
	return cluster
}

const clusterFlow = `
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}, inputs: {tick: timer/100ms}}
  - {id: hot, kind: rule, config: {when: reading.celsius > 30}, inputs: {reading: sensor/reading}}
  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: hot/state}}
  - {id: newest, path: %[1]q, python: %[2]q}
  - {id: oldest, path: %[1]q, python: %[3]q}
`

func TestAFlowOutlivesEachServerOfItsCluster(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("..")
	check(t, err)
	w := testWorld(t, fmt.Sprintf(clusterFlow, filepath.Join(root, "e2e/python/nodes/valve.py"), pythonEnv(t, "dev"), pythonEnv(t, "oldest")))
	w.env = append(w.env, "PYTHONPATH="+filepath.Join(root, "python/src"), "AGENTKIT_SECRET_NATS=CORE-PASSWORD")
	cluster := startCluster(t, w)
	// Each verb is tried until it works, since one that meets a failover may fail.
	agentkit := func(args ...string) {
		t.Helper()
		check(t, until(func() error {
			r, err := w.run(append([]string{"agentkit"}, args...)...)
			if r.code != 0 {
				return fmt.Errorf("%v: %s", args, r.stderr)
			}
			return err
		}))
	}
	await := func(pattern, file string) {
		t.Helper()
		check(t, until(func() error { return match(pattern, w.read(file)) }))
	}
	const led = "state/sim/gpio/GPIO17"
	heat := func(celsius, level string) {
		t.Helper()
		check(t, os.MkdirAll(w.path("state/sim/temperature"), 0o700))
		check(t, os.WriteFile(w.path("state/sim/temperature/sensor"), []byte(celsius), 0o600))
		await("^"+level, led)
	}

	check(t, w.start("run", "agentkit", "run", "--sim", "--nats-ca", "ca.crt", "--nats-cert", "client.crt", "--nats-key", "client.key",
		"--nats", fmt.Sprintf("tls://agentkit:{{secret.NATS}}@%s,tls://%s,tls://%s", cluster[0].clients, cluster[1].clients, cluster[2].clients),
		"--nats-node-user", "agentkit-nodes:NODE-PASSWORD"))
	heat("35", "1")
	agentkit("call", "newest.get")
	agentkit("call", "oldest.get")
	check(t, w.start("echo", "agentkit", "echo", "hot/state"))
	await("true", "echo.out")

	// Each round kills the server in use. The last kills the next in the list too.
	for _, round := range []struct {
		kill []int
		next int
	}{{[]int{0}, 1}, {[]int{1}, 2}, {[]int{2}, 0}, {[]int{1, 0}, 2}} {
		logged := len(w.read("run.err"))
		for _, i := range round.kill {
			check(t, cluster[i].cmd.Process.Kill())
			cluster[i].cmd = nil
		}
		check(t, until(func() error {
			return match("connected to the NATS server at tls://"+cluster[round.next].clients, w.read("run.err")[logged:])
		}))
		heat("20", "0")
		heat("35", "1")
		for _, valve := range []string{"newest", "oldest"} {
			agentkit("call", valve+".set", "state=5")
			await("^5", valve)
		}
		agentkit("halt")
		check(t, match(`^0\s+0\s+0\s+$`, w.read(led)+w.read("newest")+w.read("oldest")))
		agentkit("resume")
		await("^1", led)
		cluster[round.kill[0]].start(t, w, cluster)
	}
	heard := len(w.read("echo.out"))
	check(t, until(func() error { return match("true", w.read("echo.out")[heard:]) }))

	nodes, err := w.nodes()
	check(t, err)
	for _, node := range nodes {
		if node["state"] != "running" || fmt.Sprint(node["restarts"]) != "0" {
			t.Errorf("after the kills: %v", node)
		}
	}
	for pid, command := range w.processes() {
		ofFlow := pid != w.jobs["run"].cmd.Process.Pid && pid != w.jobs["echo"].cmd.Process.Pid
		if ofFlow && strings.Contains(command+procFile(pid, "environ"), "-PASSWORD") {
			t.Errorf("%s shows a password", command)
		}
	}
	agentkit("stop")
	for _, job := range []string{"run", "echo"} {
		if r, err := w.wait(job); err != nil || r.code != 0 || strings.Contains(r.stdout+r.stderr, "-PASSWORD") {
			t.Errorf("%s ended with %d and %v:\n%s", job, r.code, err, r.stderr)
		}
	}
	check(t, w.nothingLeft())
}

func TestAFlowOnAServerOfItsOwnersReloadsAndIsNotTakenForWellWhenFrozen(t *testing.T) {
	t.Parallel()
	const flow = `nodes:
  - {id: beat, kind: map, config: {expr: "true"}, inputs: {tick: timer/100ms}}
`
	w := testWorld(t, flow)
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	check(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	check(t, w.start("run", "agentkit", "run", "--sim", "--nats", s.ClientURL()))
	says := func(verb, pattern string) error {
		r, err := w.run("agentkit", verb)
		return errors.Join(err, match(pattern, r.stdout+r.stderr))
	}
	check(t, until(func() error { return says("status", "beat.*running") }))
	check(t, os.WriteFile(w.path("dataflow.yml"), []byte(flow+"  - {id: led, kind: led, config: {line: GPIO17}, inputs: {set: beat/value}}\n"), 0o600))
	check(t, says("reload", "started.*led"))
	check(t, until(func() error { return match("^1", w.read("state/sim/gpio/GPIO17")) }))

	run := w.jobs["run"].cmd.Process
	check(t, run.Signal(syscall.SIGSTOP))
	check(t, errors.Join(says("halt", "NOT CONFIRMED.*the halt is saved"), run.Signal(syscall.SIGCONT)))
	check(t, until(func() error { return says("status", "(?i)halted") }))
}

func TestMistakesInTheNATSFlagsAreBadInput(t *testing.T) {
	t.Parallel()
	w := testWorld(t, "nodes: [{id: led, kind: led, config: {line: GPIO17}, deploy: {machine: pi}}]")
	unused, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = unused.Close() })
	for flags, want := range map[string]string{
		"--nats-ca ca.crt":                             "need --nats URL",
		"--nats me:hunter2@ADDRESS":                    "address 1 is not of the form",
		"--nats nats://hunter2@ADDRESS":                "a token alone",
		"--nats tls://ADDRESS --nats-ca ca.crt":        "--nats-ca: .*no such file",
		"--nats tls://ADDRESS --nats-key dataflow.yml": "go together",
		"--nats nats://me:hunter2@ADDRESS":             "deploy.machine",
	} {
		r, err := w.run(strings.Fields("agentkit run " + strings.ReplaceAll(flags, "ADDRESS", unused.Addr().String()))...)
		if err != nil || r.code != 2 || match(want, r.stderr) != nil || strings.Contains(r.stderr, "hunter2") {
			t.Errorf("%s gives %d and %v:\n%s", flags, r.code, err, r.stderr)
		}
	}
}
