//go:build unix

package adbd_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/adbd"
	"agentkit/bridges/android/link"
)

// program runs the real adb program on one phone, so that both ends of a test are not ours.
type program func(stdin io.Reader, args ...string) link.Output

func attach(t *testing.T, o adbd.Options) program {
	server := adbtest.Start(t)
	serial := server.Attach(t, link.Local(), o).Address()
	return func(stdin io.Reader, args ...string) link.Output {
		var stdout, stderr bytes.Buffer
		cmd := server.Command(t.Context(), append([]string{"-s", serial}, args...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
		_ = cmd.Run() // its state holds the status
		return link.Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Status: cmd.ProcessState.ExitCode()}
	}
}

func noise() []byte {
	data := make([]byte, 2<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func want(t *testing.T, got link.Output, stdout, stderr string, status int) {
	t.Helper()
	if string(got.Stdout) != stdout || string(got.Stderr) != stderr || got.Status != status {
		t.Errorf("got %.200q, %.200q and status %d, want %.200q, %q and %d", got.Stdout, got.Stderr, got.Status, stdout, stderr, status)
	}
}

func TestAdbShell(t *testing.T) {
	t.Parallel()
	adb := attach(t, adbd.Options{Model: "Sim; a=b:c"})
	want(t, adb(nil, "shell", "echo out; echo err >&2; exit 3"), "out\n", "err\n", 3)
	want(t, adb(bytes.NewReader(noise()), "shell", "cat"), string(noise()), "", 0)
	want(t, adb(strings.NewReader("echo from input; exit 4\n"), "shell"), "from input\n", "", 4)
	want(t, adb(nil, "exec-out", `printf 'a\nb'`), "a\nb", "", 0)
	if out := adb(nil, "devices", "-l"); !strings.Contains(out.Text(), "model:Sim__a_b_c ") {
		t.Errorf("listed as %s", out.Text())
	}
	if out := adb(nil, "root"); out.Status == 0 {
		t.Errorf("a service that it lacks gave %s", out.Text())
	}
}

func TestAdbShellBeforeAndroid7(t *testing.T) {
	t.Parallel()
	adb := attach(t, adbd.Options{NoShellV2: true})
	want(t, adb(nil, "shell", "echo err >&2; exit 3"), "err\r\n", "", 0)
	want(t, adb(nil, "exec-out", `printf 'a\nb'`), "a\nb", "", 0)
}

func TestAdbPushAndPull(t *testing.T) {
	t.Parallel()
	for name, old := range map[string]bool{"Android 7": false, "Android 5": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			adb, here, phone := attach(t, adbd.Options{NoShellV2: old}), t.TempDir(), t.TempDir()
			source, back := filepath.Join(here, "a,b"), filepath.Join(here, "back")
			if err := os.WriteFile(source, noise(), 0o700); err != nil {
				t.Fatal(err)
			}
			for target, lands := range map[string]string{phone: phone + "/a,b", phone + "/new/file": phone + "/new/file"} {
				pushed, pulled := adb(nil, "push", source, target), adb(nil, "pull", lands, back)
				got, _ := os.ReadFile(back)
				if info, err := os.Stat(lands); err != nil || info.Mode() != 0o700 || pushed.Status+pulled.Status != 0 || !bytes.Equal(got, noise()) {
					t.Errorf("%d bytes came back (%v):\n%s\n%s", len(got), err, pushed.Text(), pulled.Text())
				}
			}
			for reason, args := range map[string][]string{
				"does not exist": {"pull", phone + "/absent", back}, "not a directory": {"push", source, phone + "/a,b/below"},
			} {
				if out := adb(nil, args...); out.Status == 0 || !strings.Contains(out.Text(), reason) {
					t.Errorf("%s gave status %d: %s", args[0], out.Status, out.Text())
				}
			}
		})
	}
}
