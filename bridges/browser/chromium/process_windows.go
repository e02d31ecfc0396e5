package chromium

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"agentkit/bridges/browser/cdp"
)

// family is a job, whose processes Windows ends when its handle is closed or its holder dies.
type family windows.Handle

func (f family) kill() {
	if f != 0 {
		_ = windows.CloseHandle(windows.Handle(f))
	}
}

func (f *family) adopt(pid int) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	*f = family(job)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	return errors.Join(windows.AssignProcessToJobObject(job, process), windows.CloseHandle(process))
}

// connect starts the browser on a loopback port of its choice, which it writes into the
// profile. Go cannot hand a Windows program the descriptors that pipes would need.
func (p *Process) connect(ctx context.Context, profile string) (*cdp.Conn, error) {
	file := filepath.Join(profile, "DevToolsActivePort")
	_ = os.Remove(file)
	p.cmd.Args = slices.Insert(p.cmd.Args, 1, "--remote-debugging-port=0")
	if err := p.spawn(); err != nil {
		return nil, err
	}
	if err := p.family.adopt(p.PID()); err != nil {
		return nil, err
	}
	for {
		text, _ := os.ReadFile(file)
		if fields := strings.Fields(string(text)); len(fields) == 2 {
			return cdp.Dial(ctx, "ws://127.0.0.1:"+fields[0]+fields[1])
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-p.exited:
			return nil, cdp.ErrGone
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// inUse reports whether a browser holds a profile's lock file open, and otherwise removes it.
func inUse(profile string) bool {
	err := os.Remove(filepath.Join(profile, "lockfile"))
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}

// ours is true because each user has a temporary folder of their own.
func ours(fs.FileInfo) bool { return true }
