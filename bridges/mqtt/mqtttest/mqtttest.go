//go:build unix

// Package mqtttest runs Mosquitto on a loopback port for a test, with its
// command-line clients as the other party.
package mqtttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It only matters when a test fails.
const patience = 30 * time.Second

// Broker is a Mosquitto that ends with the test.
type Broker struct {
	// Dir holds its files, and is where relative paths in its config start.
	Dir  string
	Port string
	// Login is added to the arguments of mosquitto_pub and mosquitto_sub.
	Login []string

	t       testing.TB
	program string
	process *exec.Cmd
	// subscribers end with the broker, or each would come back a second later, unseen by the test.
	subscribers []*exec.Cmd
}

// New prepares a broker, and does not start it. It skips the test under -short or
// where Mosquitto is missing. Under CI=true, a missing one fails the test.
func New(t testing.TB) *Broker {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Mosquitto, which -short leaves out")
	}
	b := &Broker{t: t, Dir: t.TempDir(), program: "mosquitto"}
	if _, err := exec.LookPath(b.program); err != nil {
		b.program = "/usr/sbin/mosquitto" // on no user's PATH
	}
	for _, program := range []string{b.program, "mosquitto_pub", "mosquitto_sub"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("needs the packages mosquitto and mosquitto-clients: %v", err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	b.Port = strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	b.must(free.Close())
	t.Cleanup(func() {
		b.Kill()
		if t.Failed() {
			t.Logf("mosquitto printed:\n%.4000s", b.read("log"))
		}
	})
	return b
}

// Start runs the broker with these lines in its config, and returns once it listens.
func (b *Broker) Start(config ...string) *Broker {
	b.t.Helper()
	// As root it would change to a user who cannot read Dir.
	lines := []string{"user root", "listener " + b.Port + " 127.0.0.1"}
	if !slices.Contains(config, "allow_anonymous false") {
		lines = append(lines, "allow_anonymous true")
	}
	b.Write("mosquitto.conf", strings.Join(append(lines, config...), "\n")+"\n")
	b.process = b.spawn("log", b.program, "-c", "mosquitto.conf")
	b.await("listen", func() bool { return strings.Contains(b.read("log"), " running\n") })
	return b
}

// Kill ends the broker at once, with all that it knows, and its subscribers.
func (b *Broker) Kill() {
	for _, subscriber := range b.subscribers {
		end(subscriber)
	}
	b.subscribers = nil
	if b.process != nil {
		end(b.process)
		b.process = nil
	}
}

// Freeze returns once the broker is silent, with its connections still open.
func (b *Broker) Freeze() {
	b.t.Helper()
	b.must(b.process.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(b.process.Process.Pid, nil, syscall.WUNTRACED, nil)
	b.must(err)
}

// Thaw undoes Freeze.
func (b *Broker) Thaw() {
	b.t.Helper()
	b.must(b.process.Process.Signal(syscall.SIGCONT))
}

// Write puts a file in Dir, and returns its path.
func (b *Broker) Write(name, text string) string {
	b.t.Helper()
	path := filepath.Join(b.Dir, name)
	b.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// RequireLogin returns the config that lets in this user alone.
func (b *Broker) RequireLogin(user, password string) []string {
	b.t.Helper()
	b.must(exec.Command("mosquitto_passwd", "-b", b.Write("passwords", ""), user, password).Run())
	b.Login = append(b.Login, "-u", user, "-P", password)
	return []string{"allow_anonymous false", "password_file passwords"}
}

// Publish returns once the broker has the message. Flags are mosquitto_pub's, such as -r.
func (b *Broker) Publish(topic, payload string, flags ...string) {
	b.t.Helper()
	cmd := exec.CommandContext(b.t.Context(), "mosquitto_pub", b.args(append(flags, "-t", topic, "-f", b.Write("payload", payload))...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("mosquitto_pub: %v: %s", err, output)
	}
}

func (b *Broker) args(more ...string) []string {
	return slices.Concat([]string{"-h", "127.0.0.1", "-p", b.Port, "-q", "1"}, b.Login, more)
}

// Subscriber is a mosquitto_sub. After a broker's restart, make a new one.
type Subscriber struct {
	b    *Broker
	file string
	seen int
}

// Subscribe returns once a subscriber listens. Its lines are "TOPIC PAYLOAD", unless flags give another -F.
func (b *Broker) Subscribe(filter string, flags ...string) *Subscriber {
	b.t.Helper()
	s := &Subscriber{b: b, file: fmt.Sprint("sub", time.Now().UnixNano())}
	// The retained marker comes back once both subscriptions stand.
	marker := "marker/" + s.file
	b.Publish(marker, "here", "-r")
	cmd := b.spawn(s.file, "mosquitto_sub", b.args(slices.Concat([]string{"-F", "%t %p"}, flags, []string{"-t", filter, "-t", marker})...)...)
	b.subscribers = append(b.subscribers, cmd)
	b.t.Cleanup(func() {
		if b.t.Failed() {
			b.t.Logf("mosquitto_sub printed:\n%.4000s", b.read(s.file))
		}
	})
	b.await("take a subscriber", func() bool { return strings.Contains(b.read(s.file), marker) })
	return s
}

// Until waits for a line, and returns those that came since the last call, up to and including it.
func (s *Subscriber) Until(want string) (lines []string) {
	s.b.t.Helper()
	s.b.await(fmt.Sprintf("pass on %q", want), func() bool {
		for line := range strings.Lines(s.b.read(s.file)[s.seen:]) {
			text, whole := strings.CutSuffix(line, "\n")
			if !whole {
				break
			}
			if s.seen += len(line); !strings.Contains(text, "marker/") {
				lines = append(lines, text)
			}
			if text == want {
				return true
			}
		}
		return false
	})
	return lines
}

func (b *Broker) spawn(output, program string, args ...string) *exec.Cmd {
	b.t.Helper()
	file, err := os.Create(filepath.Join(b.Dir, output))
	b.must(err)
	defer file.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, file, file
	b.must(cmd.Start())
	return cmd
}

func end(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended by itself
	_ = cmd.Wait()         // which reports the kill
}

func (b *Broker) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(b.Dir, name))
	return string(text)
}

func (b *Broker) await(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("mosquitto did not %s within %s", what, patience)
		}
	}
}

func (b *Broker) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}
