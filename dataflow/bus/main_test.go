package bus_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agentkit/dataflow/shm"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them run at once than a small machine has cores.
	for name, value := range map[string]string{"rapid.seed": "1", "test.parallel": "6"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(leakless{m},
		// The server's package samples its own CPU use once a second, from its init on.
		goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server/pse.periodic"),
		goleak.IgnoreAnyFunction("os/signal.loop")) // go test -fuzz starts it
}

// leakless fails tests that leave a socket, or any shared memory, behind.
type leakless struct{ *testing.M }

func (m leakless) Run() int {
	shm.Offer() // it lasts as long as the process
	before := held()
	code := m.M.Run()
	for deadline := time.Now().Add(hangLimit); code == 0; time.Sleep(20 * time.Millisecond) {
		left := slices.DeleteFunc(held(), func(name string) bool { return slices.Contains(before, name) })
		if len(left) == 0 {
			break
		}
		if time.Now().After(deadline) {
			fmt.Fprintln(os.Stderr, "the tests have leaked", left)
			return 1
		}
	}
	return code
}

// held names this process's sockets, and the shared memory that it has open or mapped. It needs Linux.
func held() (names []string) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if name, _ := os.Readlink(path); strings.HasPrefix(name, "socket:") || strings.HasPrefix(name, "/memfd:") {
			names = append(names, name)
		}
	}
	mappings, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mappings)) {
		if strings.Contains(line, "/memfd:") {
			names = append(names, line)
		}
	}
	return names
}
