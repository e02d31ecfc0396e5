//go:build linux

package service

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
)

// listen stands in for systemd, with a watchdog of 4 s. told lets so long pass, and
// returns the first line of each message that has arrived.
func listen(t *testing.T) (told func(after time.Duration) []string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "notify") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "socket")
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(); os.RemoveAll(dir) })
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "4000000")
	t.Setenv("WATCHDOG_PID", "")
	raw, err := conn.SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	return func(after time.Duration) (states []string) {
		time.Sleep(after)
		synctest.Wait()
		_ = raw.Control(func(fd uintptr) { // the socket is open
			for buffer := make([]byte, 256); ; {
				n, _, err := unix.Recvfrom(int(fd), buffer, unix.MSG_DONTWAIT)
				if err != nil {
					return
				}
				if state, _, _ := strings.Cut(string(buffer[:n]), "\n"); !strings.HasPrefix(state, "STATUS=") {
					states = append(states, state)
				}
			}
		})
		return states
	}
}

func expect(t *testing.T, when string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s, systemd was told %q; want %q", when, got, want)
	}
}

func TestTheWatchdogIsFedOnlyWhileTheSupervisorAnswers(t *testing.T) {
	told := listen(t)
	synctest.Test(t, func(t *testing.T) {
		var started, stuck atomic.Bool
		var warnings atomic.Int32
		stopping := Attend(Probes{
			Started: func(context.Context) bool { return started.Load() },
			Alive: func(ctx context.Context) error {
				if stuck.Load() {
					<-ctx.Done()
				}
				return ctx.Err()
			},
		}, func(error) { warnings.Add(1) })

		expect(t, "while nodes start", told(1500*time.Millisecond), "WATCHDOG=1", "WATCHDOG=1")
		started.Store(true)
		expect(t, "once they have", told(time.Second), "READY=1", "WATCHDOG=1")
		stuck.Store(true)
		expect(t, "while the supervisor is stuck", told(10*time.Second))
		stuck.Store(false)
		expect(t, "once it answers again", told(time.Second), "WATCHDOG=1")
		stopping()
		expect(t, "at the end", told(time.Minute), "STOPPING=1")
		if warnings.Load() != 10 {
			t.Errorf("10 probes failed, with %d warnings", warnings.Load())
		}
	})
}

func TestReadiness(t *testing.T) {
	told := listen(t)
	t.Setenv("WATCHDOG_USEC", "")
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Bool
		attend := func() (stopping func()) {
			return Attend(Probes{
				Started: func(context.Context) bool { return started.Load() },
				Alive:   func(context.Context) error { return errors.New("there is no watchdog to ask for") },
			}, func(err error) { t.Error(err) })
		}
		attend()()
		expect(t, "when the flow failed at its start", told(0), "STOPPING=1")

		stopping := attend()
		expect(t, "while one node is slow", told(readyWait-time.Second))
		expect(t, "when it stays slow", told(time.Second), "READY=1")
		stopping()
		told(0)

		stopping = attend()
		synctest.Wait()
		started.Store(true)
		stopping()
		expect(t, "when the flow finished at once", told(0), "READY=1", "STOPPING=1")
	})
}
