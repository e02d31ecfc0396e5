package serial

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentkit/devices/serial/serialtest"
)

var usual = Settings{Baud: 115200, Parity: "none", DataBits: 8, StopBits: 1}

func openPty(t *testing.T, settings Settings) (*serialtest.Device, Port, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tty")
	device := serialtest.Plug(t, path)
	port, err := Open(path, settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = port.Close() })
	return device, port, path
}

func TestOpenAppliesTheSettingsAndMakesThePortRaw(t *testing.T) {
	device, _, _ := openPty(t, Settings{Baud: 19200, Parity: "odd", DataBits: 8, StopBits: 2})
	got := device.Termios()
	if got.Cflag&unix.CBAUD != unix.B19200 || got.Cflag&unix.CSTOPB == 0 || got.Cflag&unix.PARODD == 0 || got.Lflag&(unix.ECHO|unix.ICANON) != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestOpenNamesTheFix(t *testing.T) {
	_, _, taken := openPty(t, usual)
	plain := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{taken: "another program has it open", plain: "not a serial port", plain + "s": "plug the device in"} {
		if _, err := Open(path, usual); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChildrenDoNotInheritThePort(t *testing.T) {
	_, _, path := openPty(t, usual)
	target, _ := os.Readlink(path)
	out, err := exec.Command("ls", "-l", "/proc/self/fd/").Output()
	if err != nil || strings.Contains(string(out), target+"\n") {
		t.Errorf("got %v and:\n%s", err, out)
	}
}

func TestABlockedSendCanBeEnded(t *testing.T) {
	_, port, _ := openPty(t, usual)
	tooMuch := make([]byte, 1<<20)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := port.Send(ctx, tooMuch); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("at the deadline: %v", err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = port.Close() })
	if err := port.Send(t.Context(), tooMuch); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("after Close: %v", err)
	}
}
