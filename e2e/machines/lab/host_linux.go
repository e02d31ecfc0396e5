package lab

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Host is a network namespace, and a thread that lives in it and starts its processes.
// It is safe for concurrent use.
type Host struct {
	work chan func()
	// namespace is what /proc/PID/ns/net links to, and path is such a link.
	namespace, path string
	clock           *clock
}

// NewHost returns a host that has only loopback.
func NewHost() (*Host, error) {
	if os.Getenv(roleVar) != roleInside {
		return nil, errors.New("a host can only be made inside a lab: call lab.Enter")
	}
	h := &Host{work: make(chan func())}
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		for work := range h.work {
			work()
		}
	}()
	err := h.do(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("making a network namespace: %w", err)
		}
		h.path = fmt.Sprintf("/proc/%d/task/%d/ns/net", os.Getpid(), unix.Gettid())
		h.namespace, err = os.Readlink(h.path)
		return err
	})
	if err == nil {
		err = h.batch("ip", "link set lo up")
	}
	if err != nil {
		close(h.work)
		return nil, err
	}
	return h, nil
}

func (h *Host) do(work func() error) error {
	done := make(chan error, 1)
	h.work <- func() { done <- work() }
	return <-done
}

// Start starts a command on the host.
func (h *Host) Start(cmd *exec.Cmd) error { return h.do(cmd.Start) }

// ListenUDP opens a socket on the host.
func (h *Host) ListenUDP(address netip.AddrPort) (conn *net.UDPConn, err error) {
	err = h.do(func() error { conn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address)); return err })
	return conn, err
}

// batch has ip or tc carry out some lines.
func (h *Host) batch(tool string, lines ...string) error {
	var output strings.Builder
	cmd := exec.Command(tool, "-batch", "-")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(lines, "\n")+"\n"), &output, &output
	err := h.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return fmt.Errorf("%s %q: %w: %s", tool, lines, err, &output)
	}
	return nil
}

// Process is a live process of a host.
type Process struct {
	PID, Parent int
	Args        []string
}

func (p Process) String() string { return fmt.Sprintf("%d %s", p.PID, strings.Join(p.Args, " ")) }

// Signal does nothing to a process that has ended.
func (p Process) Signal(signal syscall.Signal) { _ = syscall.Kill(p.PID, signal) }

// Processes lists all that runs on the host, whatever its parent, session or environment.
func (h *Host) Processes() (found []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		dir := "/proc/" + entry.Name()
		// A zombie has no namespace, and a process may end at any of these steps.
		if namespace, _ := os.Readlink(dir + "/ns/net"); namespace != h.namespace {
			continue
		}
		stat, _ := os.ReadFile(dir + "/stat")
		args, _ := os.ReadFile(dir + "/cmdline")
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			found = append(found, Process{pid, parent, strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00")})
		}
	}
	return found
}

// KillAll ends every process of the host, and lets none of them see another go.
func (h *Host) KillAll() {
	for left := h.Processes(); len(left) > 0; left = h.Processes() {
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range left {
				p.Signal(signal)
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// Close kills what runs on the host, and removes it.
func (h *Host) Close() {
	h.KillAll()
	close(h.work)
	if h.clock != nil {
		h.clock.close()
	}
}
