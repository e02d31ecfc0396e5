package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A program reads the wall clock through the vDSO, which no time namespace moves, and Go
// does so without libc, where libfaketime would step in. So a host with its own clock has
// a seccomp filter that announces every exec to a helper process. The helper traces the
// process until the new program is loaded, changes that process's private copy of the
// vDSO, and lets go. The program itself is not changed, and runs untraced.

// clock is the helper, and the file from which it reads the offset.
type clock struct {
	helper *exec.Cmd
	file   string
}

// ErrNoClocks says that [Host.SetClock] has no machine code for this processor.
var ErrNoClocks = errors.New("a host can have its own wall clock only on amd64")

// SetClock puts the host's wall clock so many whole seconds from the true one. The first call
// must come before the host runs anything; later ones make the clock jump under its
// processes. The times of files stay true. Calls must not overlap.
func (h *Host) SetClock(offset time.Duration) (err error) {
	if runtime.GOARCH != "amd64" {
		return ErrNoClocks
	}
	if h.clock == nil {
		if h.clock, err = h.startClock(); err != nil {
			return err
		}
	}
	draft := h.clock.file + ".new"
	if err := errors.Join(os.WriteFile(draft, []byte(offset.String()), 0o600), os.Rename(draft, h.clock.file)); err != nil {
		return err
	}
	patch, err := planPatch()
	if err != nil {
		return err
	}
	for _, p := range h.Processes() {
		// One that fails has ended, or is amid an exec and gets the offset from the helper.
		_ = patch.move(p.PID, offset)
	}
	return nil
}

func (h *Host) startClock() (*clock, error) {
	var execs *os.File
	if err := h.do(func() (err error) { execs, err = announceExecs(); return err }); err != nil {
		return nil, err
	}
	defer execs.Close()
	file, err := os.CreateTemp("", "lab-clock-")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c := &clock{helper: exec.Command("/proc/self/exe", file.Name()), file: file.Name()}
	c.helper.Env, c.helper.ExtraFiles, c.helper.Stderr = []string{roleVar + "=" + roleClock}, []*os.File{execs}, os.Stderr
	if err := c.helper.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(c.file))
	}
	return c, nil
}

func (c *clock) close() {
	_ = c.helper.Process.Kill()
	_ = c.helper.Wait() // it reports the kill
	_ = os.Remove(c.file)
}

// announceExecs makes each exec by this thread's descendants wait for an answer on the file.
func announceExecs() (*os.File, error) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_EXECVE, Jt: 2},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_EXECVEAT, Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return os.NewFile(fd, "execs"), nil
}

// announcement and answer are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	announcement struct {
		id     uint64
		thread uint32
		_      [68]byte
	}
	answer struct {
		id    uint64
		_     [12]byte
		flags uint32
	}
)

func ioctl(file *os.File, request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), request, uintptr(argument))
	return errno
}

// serveClock is the helper. It returns only when it has failed.
func serveClock(execs *os.File, offsetFile string) error {
	patch, err := planPatch()
	if err != nil {
		return err
	}
	for {
		var a announcement
		switch errno := ioctl(execs, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&a)); errno {
		case 0:
			go followExec(execs, a, func(pid int) {
				text, _ := os.ReadFile(offsetFile)
				offset, _ := time.ParseDuration(string(text))
				// The process may be killed meanwhile. A test reads the clock to know that it is off.
				_ = patch.apply(pid, offset)
			})
		case unix.EINTR, unix.ENOENT:
		default:
			return errno
		}
	}
}

// followExec lets an exec go on, and calls loaded before the new program's first instruction.
func followExec(execs *os.File, a announcement, loaded func(pid int)) {
	runtime.LockOSThread() // the tracer is this thread, which ends with the goroutine
	// This fails for a thread whose last exec failed, since that one's tracer still waits.
	_, _, refused := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(a.thread), 0, unix.PTRACE_O_TRACEEXEC, 0, 0)
	// And this for a call that a signal has interrupted, which is announced again.
	_ = ioctl(execs, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer{id: a.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	if refused != 0 {
		return
	}
	var status unix.WaitStatus
	pid, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		pid, err = unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
	}
	if err != nil || !status.Stopped() {
		return
	}
	var pending unix.Signal
	switch event := status >> 16; event {
	case unix.PTRACE_EVENT_EXEC:
		loaded(pid)
	case 0:
		pending = status.StopSignal()
	}
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(pid), 0, uintptr(pending), 0, 0)
}
