package process

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// Terminate asks a process group to end.
func Terminate(pid int) { _ = windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(pid)) }

// KillGroup ends a process and its descendants.
func KillGroup(pid int) {
	if Alive(pid) {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run()
	}
}

// Alive reports whether a process exists.
func Alive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	state, _ := windows.WaitForSingleObject(handle, 0)
	return state == uint32(windows.WAIT_TIMEOUT)
}

// Shell returns the arguments that run a script, up to its first line that fails.
func Shell(script string) []string {
	return []string{"cmd", "/C", strings.ReplaceAll(strings.TrimSpace(script), "\n", " && ")}
}
