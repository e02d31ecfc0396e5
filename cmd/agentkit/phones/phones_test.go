package phones

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
)

func simulated(t *testing.T, o simphone.Options) (*simphone.Phone, Phone) {
	t.Parallel()
	sim := simphone.New(o)
	t.Cleanup(func() { _ = sim.Close() })
	return sim, Phone{Link: sim, Serial: func() string { return "my phone" }}
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if phrase, absent := strings.CutPrefix(want, "!"); strings.Contains(text, phrase) == absent {
			t.Errorf("want %q in: %s", want, text)
		}
	}
}

// answer replaces what the programs print whose command lines start so.
func answer(start, text string) func(*simphone.Phone) {
	return func(sim *simphone.Phone) {
		sim.Intercept(func(c *simphone.Call, run func() int) int {
			if !strings.HasPrefix(strings.Join(c.Argv, " "), start) {
				return run()
			}
			_, _ = io.WriteString(c.Stdout, text)
			return 0
		})
	}
}

func TestCheck(t *testing.T) {
	portal := simphone.Options{Portal: simphone.NewPortal}
	for name, c := range map[string]struct {
		phone simphone.Options
		spoil func(*simphone.Phone)
		ok    bool
		// want are phrases of the report. Those after a ! must not be in it.
		want []string
	}{
		"the Portal":   {portal, nil, true, []string{"Android 14 (API 34)", "sim.launcher", "from portal", "1080 × 2400", "through portal", "!ASCII"}},
		"a bare phone": {simphone.Options{}, nil, true, []string{"from uiautomator", "only ASCII", "agentkit devices setup -s 'my phone' PORTAL.apk"}},
		"ADBKeyboard":  {simphone.Options{ADBKeyboard: true}, nil, true, []string{"through adbkeyboard"}},
		"Android 5":    {simphone.Options{API: 21}, nil, true, []string{"from uiautomator", "needs Android 8", "!devices setup"}},
		"locked":       {portal, (*simphone.Phone).Lock, false, []string{"unlock it", "!tree"}},
		"gone":         {portal, func(p *simphone.Phone) { _ = p.Close() }, false, []string{"switched off agentkit devices", "!android"}},
		"never idle": {simphone.Options{}, func(p *simphone.Phone) { p.SetAnimating(true) }, false, []string{
			"never stops changing", "adb -s 'my phone' shell 'input keyevent KEYCODE_HOME'", "1080 × 2400",
		}},
		"no screenshot": {portal, answer("screencap", "\x1b[2Jforbidden"), false, []string{"no picture", "through portal", "!\x1b"}},
	} {
		t.Run(name, func(t *testing.T) {
			sim, phone := simulated(t, c.phone)
			if c.spoil != nil {
				c.spoil(sim)
			}
			report := phone.Check(t.Context())
			if report.OK != c.ok {
				t.Errorf("got %v", report)
			}
			wantAll(t, fmt.Sprint(report), c.want...)
			wantAll(t, fmt.Sprint(sim.Commands()), "![input ", "![am ", "![settings put", "![ime set", "![ime enable", "![content insert")
		})
	}
}

func TestSetUpKeepsOtherServices(t *testing.T) {
	const reader = "com.example.reader/com.example.reader.Service"
	for _, app := range []string{"com.mobilerun.portal", "com.droidrun.portal"} {
		t.Run(app, func(t *testing.T) {
			sim, phone := simulated(t, simphone.Options{})
			if _, err := link.Capture(t.Context(), sim, "settings", "put", "secure", "enabled_accessibility_services", reader); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				if got, err := phone.SetUp(t.Context(), saved(t, simphone.APK(app))); got != app || err != nil {
					t.Fatalf("got %q, %v", got, err)
				}
			}
			out, _ := link.Capture(t.Context(), sim, "settings", "get", "secure", "enabled_accessibility_services")
			if !strings.HasPrefix(out.Text(), reader+":"+app+"/") || strings.Count(out.Text(), ":") != 1 {
				t.Errorf("the services are %s", out.Text())
			}
		})
	}
}

func TestSetUpRefusesAnotherFile(t *testing.T) {
	sim, phone := simulated(t, simphone.Options{})
	for want, path := range map[string]string{
		"not a zip":        saved(t, []byte("<html>Not found</html>")),
		"com.example.game": saved(t, simphone.APK("com.example.game")),
		"not a plain file": t.TempDir(),
		"missing.apk":      "missing.apk",
	} {
		_, err := phone.SetUp(t.Context(), path)
		if _, unfit := errors.AsType[Unfit](err); !unfit || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), PortalReleases) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if sent := sim.Commands(); len(sent) > 0 {
		t.Errorf("the phone ran %q", sent)
	}
}

// program returns the headers of a 64-bit ELF file with one segment.
func program(machine elf.Machine, system elf.OSABI, segment elf.ProgType) []byte {
	header := elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1, byte(system)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
	}
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	data, _ = binary.Append(data, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})
	return data
}

func TestPushProgram(t *testing.T) {
	const build, runs = "CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build", "agentkit version 7.1\n"
	fit := program(elf.EM_AARCH64, elf.ELFOSABI_NONE, elf.PT_LOAD)
	for name, c := range map[string]struct {
		file   []byte
		prints string
		copied bool
		want   []string
	}{
		"fit":           {fit, runs, true, []string{"7.1<nil>"}},
		"it crashes":    {fit, "Illegal instruction", true, []string{"does not run", "Illegal instruction", build}},
		"for a PC":      {program(elf.EM_X86_64, elf.ELFOSABI_NONE, elf.PT_LOAD), runs, false, []string{"X86_64", "arm64-v8a", build, "push -s 'my phone' bin/"}},
		"for no chip":   {program(elf.EM_NONE, elf.ELFOSABI_NONE, elf.PT_LOAD), runs, false, []string{"NONE", build}},
		"dynamic":       {program(elf.EM_AARCH64, elf.ELFOSABI_NONE, elf.PT_INTERP), runs, false, []string{"dynamically", build}},
		"for FreeBSD":   {program(elf.EM_AARCH64, elf.ELFOSABI_FREEBSD, elf.PT_LOAD), runs, false, []string{"not a Linux program", build}},
		"for Windows":   {[]byte("MZ"), runs, false, []string{"not a Linux program", build}},
		"half a header": {fit[:70], runs, false, []string{"not a Linux program"}},
	} {
		t.Run(name, func(t *testing.T) {
			sim, phone := simulated(t, simphone.Options{})
			answer(Program+" --version", c.prints)(sim)
			wantAll(t, fmt.Sprint(phone.PushProgram(t.Context(), saved(t, c.file))), c.want...)
			var there bytes.Buffer
			if err := sim.Pull(t.Context(), Program, &there); (err == nil) != c.copied || c.copied && !bytes.Equal(there.Bytes(), c.file) {
				t.Errorf("the phone holds %d bytes: %v", there.Len(), err)
			}
		})
	}
}
