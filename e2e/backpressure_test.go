//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The messages come to 100 MB, so no process can be holding a backlog of them.
func TestBackpressureLosesNothingInBoundedMemory(t *testing.T) {
	const limitKiB = 32 << 10
	w := testWorld(t, `
nodes:
  - id: source
    kind: exec
    outputs: [n]
    config:
      command:
        - awk
        - 'BEGIN { for (n = 1; n <= 100000; n++) printf "{\"output\":\"n\",\"value\":{\"n\":%d,\"pad\":\"%01000d\"}}\n", n, 0 }'
  - id: reader
    kind: exec
    config: {command: [programs, slow-reader]}
    inputs: {n: {source: source/n, queue_policy: backpressure}}
`)
	check(t, w.start("run", "agentkit", "run"))

	peaks, deadline := map[string]int{}, time.After(5*patience)
	for running := true; running; {
		for pid, line := range w.processes() {
			peaks[line] = max(peaks[line], privateKiB(pid))
		}
		select {
		case <-w.jobs["run"].done:
			running = false
		case <-deadline:
			t.Fatal("the flow has not ended")
		case <-time.After(4 * poll):
		}
	}

	r, err := w.wait("run")
	check(t, err)
	if r.code != 0 || !strings.Contains(r.stdout, "read 100000 in order") {
		t.Fatalf("exit %d\n%s%s", r.code, r.stdout, r.stderr)
	}
	measured := 0
	for line, peak := range peaks {
		if peak > limitKiB {
			t.Errorf("%s held %d KiB, over the limit of %d", line, peak, limitKiB)
		}
		if peak > 0 {
			measured++
		}
	}
	if measured < 6 {
		t.Errorf("want the supervisor, the guardian, two nodes and their programs measured; got %v", peaks)
	}
	check(t, w.nothingLeft())
}

// privateKiB is 0 for a process that has ended.
func privateKiB(pid int) (size int) {
	_, rest, _ := strings.Cut(procFile(pid, "status"), "RssAnon:")
	_, _ = fmt.Sscan(rest, &size)
	return size
}
