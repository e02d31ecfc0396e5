//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// These tests run a sender and a receiver of frames, each written in Go and in Python.
//
// A frame's items count up from a stamp, which is also in its metadata and names the sender's process. The
// sender borrows every other frame of each size, until the file "rest" exists, and then notes "sent N".
// The receiver checks every item, dwells on the frame, and checks it again. It notes "INPUT from N" at the first
// frame of each sender, "torn ..." for a fault, and "got N" as it ends. Either can send itself SIGKILL half way through a frame.

const (
	// These count items. A large frame is shared, and takes two chunks where it cannot be.
	smallFrame, largeFrame = 4, 12_000
	mixedSizes             = "sizes: [4, 12000], pause_ms: 20"
	lossless               = "queue_policy: backpressure"
)

// frames is a flow of those nodes.
type frames struct {
	*world
	t       *testing.T
	entries []string
	// killsSenders allows for frames that go with their sender before they arrive.
	killsSenders bool
}

func newFrames(t *testing.T) *frames {
	t.Parallel()
	return &frames{world: testWorld(t, ""), t: t}
}

// add lists a node. One whose id starts with "py" is in Python, and one whose id ends in "pi" runs on that machine.
func (f *frames) add(role, id, config, keys string) {
	program := "path: programs"
	if strings.HasPrefix(id, "py") {
		root, err := filepath.Abs("..")
		check(f.t, err)
		program = fmt.Sprintf("path: %q, python: %q, env: {PYTHONPATH: %q, OPENBLAS_NUM_THREADS: '1'}",
			filepath.Join(root, "e2e/transport/frames.py"), pythonEnv(f.t, "dev"), filepath.Join(root, "python/src"))
	}
	if strings.HasSuffix(id, "pi") {
		program += ", deploy: {machine: pi}"
	}
	if strings.Contains(config, "deaths") {
		program += ", restart_policy: on-failure, max_restart_delay: 1ms"
	}
	f.entries = append(f.entries, fmt.Sprintf("  - {id: %s, %s, args: [%s, %[1]s], config: {%[4]s}, %s}\n", id, program, role, config, keys))
}

func (f *frames) sender(id, config string) { f.add("frame-sender", id, config, "outputs: [frame]") }

// receiver wires the inputs a and b to senders, each with these keys.
func (f *frames) receiver(id, config, keys string, senders ...string) {
	var inputs []string
	for i, sender := range senders {
		inputs = append(inputs, fmt.Sprintf("%c: {source: %s/frame, %s}", 'a'+i, sender, keys))
	}
	f.add("frame-receiver", id, config, "inputs: {"+strings.Join(inputs, ", ")+"}")
}

func (f *frames) up(flags ...string) {
	check(f.t, os.WriteFile(f.path("dataflow.yml"), []byte("nodes:\n"+strings.Join(f.entries, "")), 0o600))
	check(f.t, f.start("run", append([]string{"agentkit", "run", "--sim"}, flags...)...))
}

func (f *frames) down() {
	f.t.Helper()
	_, err := f.run("agentkit", "stop")
	check(f.t, err)
	f.ends()
}

// ends requires a clean end, with no torn frame and no word of a fault in a transport.
func (f *frames) ends() {
	f.t.Helper()
	r, err := f.wait("run")
	if check(f.t, err); r.code != 0 {
		f.t.Errorf("the flow ended with %d:\n%s", r.code, f.tail("run.err"))
	}
	for _, line := range regexp.MustCompile(`.*(warning: input|Traceback).*`).FindAllString(r.stderr, -1) {
		if !f.killsSenders || !strings.Contains(line, "the sender has ended") {
			f.t.Error(line)
		}
	}
	here, _ := filepath.Glob(f.path("*.txt"))
	there, _ := filepath.Glob(f.path("state-pi/files/*.txt"))
	for _, diary := range append(here, there...) {
		text, err := os.ReadFile(diary)
		check(f.t, err)
		if torn := regexp.MustCompile(`torn.*`).FindAll(text, -1); len(torn) > 0 {
			f.t.Errorf("%s has %d torn frames, such as: %s", filepath.Base(diary), len(torn), torn[0])
		}
	}
}

// folder is where a node works.
func folder(id string) string {
	if strings.HasSuffix(id, "pi") {
		return "state-pi/files/"
	}
	return ""
}

// await waits until a node has noted something so often, and returns the number in the last such line.
func (f *frames) await(id, word string, times int) (number int) {
	f.t.Helper()
	check(f.t, until(func() (err error) {
		lines := regexp.MustCompile(word+` (\d+)\n`).FindAllStringSubmatch(f.read(folder(id)+id+".txt"), -1)
		if len(lines) < times {
			return fmt.Errorf("%s has noted %q %d times, and not %d", id, word, len(lines), times)
		}
		number, err = strconv.Atoi(lines[len(lines)-1][1])
		return err
	}))
	return number
}

// rest has the senders stop, and returns how many frames each has sent in its last life.
func (f *frames) rest(senders ...string) (sent []int) {
	f.t.Helper()
	for _, id := range senders {
		check(f.t, os.WriteFile(f.path(folder(id)+"rest"), nil, 0o600))
	}
	for _, id := range senders {
		sent = append(sent, f.await(id, "sent", 1))
	}
	return sent
}

type inputStatus struct {
	Received, Dropped, Shared int
	Direct                    bool
}

// awaitInput waits until `status` says something of a node's input.
func (f *frames) awaitInput(id string, input int, want string, holds func(inputStatus) bool) {
	f.t.Helper()
	check(f.t, until(func() error {
		node, err := f.node(id)
		text, _ := json.Marshal(node["inputs"])
		var inputs []inputStatus
		if err = errors.Join(err, json.Unmarshal(text, &inputs)); err == nil && !holds(inputs[input]) {
			err = fmt.Errorf("input %d of %s has %+v, want %s", input, id, inputs[input], want)
		}
		return err
	}))
}

func (f *frames) awaitExactly(id string, input int, want inputStatus) {
	f.t.Helper()
	f.awaitInput(id, input, fmt.Sprintf("%+v", want), func(got inputStatus) bool { return got == want })
}

func (f *frames) awaitAtLeast(id string, input, count int) {
	f.t.Helper()
	f.awaitInput(id, input, fmt.Sprint(count, " messages"), func(got inputStatus) bool { return got.Received >= count })
}

// echo requires that `agentkit echo`, run by way of another command or none, prints whole frames of both sizes.
func (f *frames) echo(sender string, by ...string) {
	f.t.Helper()
	check(f.t, until(func() error { // a tap may miss the frames of one size
		r, err := f.run(append(by, "agentkit", "echo", sender+"/frame", "-n", "4")...)
		if check(f.t, err); r.code != 0 {
			f.t.Fatal(r.stderr)
		}
		sizes := map[int]bool{}
		for text := range strings.Lines(r.stdout) {
			var line struct {
				Value    []int64
				Metadata struct {
					Stamp int64 `json:",string"`
				}
			}
			check(f.t, json.Unmarshal([]byte(text), &line))
			for i, item := range line.Value {
				if item != line.Metadata.Stamp+int64(i) {
					f.t.Fatalf("echo prints %x as item %d of frame %x", item, i, line.Metadata.Stamp)
				}
			}
			sizes[len(line.Value)] = true
		}
		if len(sizes) != 2 || !sizes[smallFrame] || !sizes[largeFrame] {
			return fmt.Errorf("echo printed frames of the sizes %v", sizes)
		}
		return nil
	}))
}

func TestTransportBetweenGoAndPython(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"bus", "direct"} {
		t.Run(transport, func(t *testing.T) {
			f := newFrames(t)
			key, senders := "transport: "+transport, []string{"go", "py"}
			for _, language := range senders {
				f.sender(language, mixedSizes)
				f.receiver(language+"-fast", "", key+", "+lossless, senders...)
				f.receiver(language+"-stuck", "stuck: true", key, senders...)
			}
			f.up()
			for input, sender := range senders {
				f.await(sender+"-stuck", "from", 1)
				f.awaitAtLeast("go-fast", input, 140) // so more large ones than a pool has buffers
				f.echo(sender)
			}
			for input, sent := range f.rest(senders...) {
				for _, language := range senders {
					f.awaitExactly(language+"-fast", input, inputStatus{Received: sent, Shared: (sent + 1) / 2, Direct: transport == "direct"})
					f.awaitInput(language+"-stuck", input, "many drops", func(got inputStatus) bool { return got.Dropped >= 120 })
				}
			}
			f.down()
		})
	}
}

func TestTransportKeepsTheLastFramesOfASenderThatEnds(t *testing.T) {
	f, senders := newFrames(t), []string{"go", "py"}
	for _, id := range senders {
		f.sender(id, "sizes: [4, 12000], count: 41")
	}
	receivers := map[string]string{"go-bus": "bus", "go-direct": "direct", "py-direct": "direct"}
	for id, transport := range receivers {
		f.receiver(id, "", lossless+", queue_size: 50, transport: "+transport, senders...)
	}
	f.up()
	f.ends()
	for id := range receivers {
		if got := f.await(id, "got", 1); got != 2*41 {
			t.Errorf("%s got %d frames", id, got)
		}
	}
}

// sharedMemory counts, from outside, the buffers that the flow's processes have open, and their mappings.
// It leaves out the empty buffer that each sending process offers for as long as it lives.
func (f *frames) sharedMemory() (buffers, mappings int) {
	const mark = "/memfd:agentkit-"
	open := map[string]bool{}
	for pid := range f.processes() {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, path := range descriptors {
			if name, _ := os.Readlink(path); strings.HasPrefix(name, mark) {
				if info, err := os.Stat(path); err == nil && info.Size() > 0 {
					open[name] = true
				}
			}
		}
		mappings += strings.Count(procFile(pid, "maps"), mark)
	}
	return len(open), mappings
}

// awaitDeaths gives each death its own patience.
func (f *frames) awaitDeaths(id string, deaths int) {
	f.t.Helper()
	for done := 0; done < deaths; {
		check(f.t, until(func() error {
			before := done
			if done = len(f.read(id + ".deaths")); done == before {
				return fmt.Errorf("%s was killed only %d times", id, done)
			}
			return nil
		}))
	}
}

func TestTransportSurvivesKillsInMidFrame(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, language               string
		senderDeaths, receiverDeaths int
	}{
		{"of a Go sender", "go", 100, 0},
		{"of Go receivers", "go", 0, 100},
		{"of both ends in Python", "py", 1, 1}, // each start takes far longer
	} {
		t.Run(c.name, func(t *testing.T) {
			f, sender, transports := newFrames(t), c.language, []string{"bus", "direct"}
			f.killsSenders = c.senderDeaths > 0
			// The sender dies in a borrowed frame, once it is using its buffers again. The receivers are
			// slower than it, so that it wants each buffer back while that is still being read.
			f.sender(sender, fmt.Sprintf("sizes: [4096], pause_ms: 3, dies_at: 18, deaths: %d", c.senderDeaths))
			deaths := map[string]int{sender: c.senderDeaths}
			for _, transport := range transports {
				id := sender + "-" + transport
				f.receiver(id, fmt.Sprintf("pause_ms: 20, dies_at: 2, deaths: %d", c.receiverDeaths), "transport: "+transport, sender)
				deaths[id] = c.receiverDeaths
			}
			f.up()
			for id, count := range deaths {
				f.awaitDeaths(id, count)
			}

			// The last lives still use each transport, so the kills have worn nothing out.
			for _, transport := range transports {
				// A receiver drops what it is too slow for, which may be all that one sender sent.
				f.await(sender+"-"+transport, "from", max(c.senderDeaths/4, c.receiverDeaths))
				var before *inputStatus
				f.awaitInput(sender+"-"+transport, 0, "20 more shared frames in a row", func(got inputStatus) bool {
					if before == nil || got.Received-got.Shared != before.Received-before.Shared {
						before = &got
					}
					return got.Shared >= before.Shared+20 && got.Direct == (transport == "direct")
				})
			}
			if buffers, mappings := f.sharedMemory(); buffers == 0 || mappings == 0 {
				t.Errorf("a running flow shows %d buffers and %d mappings", buffers, mappings)
			}

			f.rest(sender)
			check(t, until(func() error {
				if buffers, mappings := f.sharedMemory(); buffers+mappings > 0 {
					return fmt.Errorf("the idle flow still has %d buffers and %d mappings", buffers, mappings)
				}
				return nil
			}))
			for id, count := range deaths {
				if node, err := f.node(id); err != nil || node["state"] != "running" || fmt.Sprint(node["restarts"]) != strconv.Itoa(count) {
					t.Errorf("after %d kills: %v, %v", count, node, err)
				}
			}
			f.down()
		})
	}
}

// awaitCrossed requires every frame from the first that crossed a link. A sender with receivers of its own does not
// wait for a machine to join, and an input counts what was sent before that only if it had already heard a probe.
func (f *frames) awaitCrossed(id string, sent int) {
	f.t.Helper()
	before := f.await(id, "a from", 1) - 1
	f.awaitInput(id, 0, fmt.Sprintf("the last %d of %d frames", sent-before, sent), func(got inputStatus) bool {
		return got.Dropped <= before && got == inputStatus{Received: sent - before, Dropped: got.Dropped}
	})
}

func TestTransportAcrossMachines(t *testing.T) {
	f := newFrames(t)
	senders := []string{"go-pi", "py"}
	for _, id := range senders {
		f.sender(id, mixedSizes)
	}
	f.receiver("near-pi", "", lossless+", transport: direct", "go-pi")
	f.receiver("far-pi", "", lossless, "py")
	f.receiver("py-both", "", lossless, senders...)
	f.up("--listen", "127.0.0.1:0")
	check(t, until(func() error { return match("listens on", f.read("run.err")) }))
	invitation, err := f.run("agentkit", "invite", "pi")
	check(t, err)
	leave := f.enter("pi")
	check(t, f.start("pi", "agentkit", "daemon", "--sim", "--join", strings.TrimSpace(invitation.stdout), "--programs", binDir))
	leave()
	f.await("far-pi", "from", 1)
	f.await("py-both", "from", 2)

	// Both machines are on this one, where echo could map the board's memory. From a user namespace it cannot.
	f.echo("go-pi")
	if err := exec.Command("unshare", "--map-root-user", "true").Run(); err == nil || os.Getenv("CI") == "true" {
		f.echo("go-pi", "unshare", "--map-root-user")
		f.echo("py", "unshare", "--map-root-user")
	} else {
		t.Log("an echo that cannot map is not tried, since unshare fails:", err)
	}

	sent := f.rest(senders...)
	f.awaitExactly("near-pi", 0, inputStatus{Received: sent[0], Shared: (sent[0] + 1) / 2, Direct: true})
	f.awaitCrossed("py-both", sent[0])
	f.awaitExactly("py-both", 1, inputStatus{Received: sent[1], Shared: (sent[1] + 1) / 2})
	f.awaitCrossed("far-pi", sent[1])
	f.down()
}
