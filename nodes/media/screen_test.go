//go:build linux

package media

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/screensaver"
	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/desktop/virtual"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

// The width is odd, which H.264 does not take.
const width, height = 161, 120

// session is a virtual display that this process takes for its own.
type session struct {
	t    *testing.T
	x    *xgb.Conn
	root xproto.Window
	end  func() error
}

func join(t *testing.T) session {
	need(t)
	display := desktoptest.StartWith(t, virtual.Options{Width: width, Height: height})
	for _, variable := range display.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	x, err := xgb.NewConn()
	check(t, err)
	t.Cleanup(x.Close)
	check(t, screensaver.Init(x))
	return session{t, x, xproto.Setup(x).DefaultScreen(x).Root, display.Close}
}

func (s session) paint(rgb uint32) {
	xproto.ChangeWindowAttributes(s.x, s.root, xproto.CwBackPixel, []uint32{rgb})
	check(s.t, xproto.ClearAreaChecked(s.x, false, s.root, 0, 0, 0, 0).Check())
}

// blankAfter sets the screen saver's time in seconds, or switches it off.
func (s session) blankAfter(seconds int16) {
	check(s.t, xproto.SetScreenSaverChecked(s.x, seconds, 0, xproto.BlankingPreferred, xproto.ExposuresAllowed).Check())
	check(s.t, xproto.ForceScreenSaverChecked(s.x, xproto.ScreenSaverReset).Check())
}

func (s session) blank() bool {
	info, err := screensaver.QueryInfo(s.x, xproto.Drawable(s.root)).Reply()
	check(s.t, err)
	return info.State == screensaver.StateOn
}

// colours decodes a video, and gives r, g, b or ? for the last pixel of the screen in each frame.
func colours(t *testing.T, path string) (letters, said string) {
	t.Helper()
	pixels, said := convert(t, "-i", path, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
	const row = (width + 1) * 3
	if len(pixels) == 0 || len(pixels)%(row*height) != 0 {
		t.Fatalf("%s has %d bytes of pixels", path, len(pixels))
	}
	for frame := range slices.Chunk(pixels, row*height) {
		pixel := frame[len(frame)-4*3:][:3] // beside the padding's colour
		if most := slices.Max(pixel); most > 200 && int(pixel[0])+int(pixel[1])+int(pixel[2]) < int(most)+50 {
			letters += "rgb"[slices.Index(pixel, most):][:1]
		} else {
			letters += "?"
		}
	}
	return letters, said
}

func TestOnADisplay(t *testing.T) {
	if os.Getenv(victimFolder) != "" {
		victim(t)
		return
	}
	s := join(t)
	for name, test := range map[string]func(*testing.T, session){
		"a video shows the screen": videoShowsTheScreen, "a video is bounded": videoIsBounded, "whose display": whoseDisplay,
		"keep_awake": keepAwake, "a node is killed": nodeIsKilled,
	} {
		t.Run(name, func(t *testing.T) {
			s.t = t
			s.blankAfter(0)
			s.paint(0xff0000)
			test(t, s)
		})
	}

	r := open(t, object{}, nodetest.Setup{})
	r.do("start_recording", nil)
	check(t, s.end())
	eventually(t, "the recording ends with its display", func() bool { return recorders(t) == 0 })
	if got := call[finishResult](r, "stop_recording", nil); !got.Truncated || got.Size == 0 {
		t.Errorf("got %+v", got)
	}
}

func videoShowsTheScreen(t *testing.T, s session) {
	r := open(t, object{}, nodetest.Setup{})
	r.fails("stop_recording", nil, node.Business, "there is no recording")
	r.fails("start_recording", object{"limit": "25h"}, node.Invalid, "from 1s to 24h")
	r.write("recording.mp4", []byte("an older one"))
	r.do("start_recording", nil)
	r.fails("start_recording", nil, node.Business, "a recording already")
	r.fails("stop_recording", object{"name": "../a.mp4"}, node.Invalid, "not a plain name")
	s.paint(0x0000ff)
	for range 3 { // A busy machine may be a fragment behind.
		before := sizeOf(t, filepath.Join(r.dir, unfinished))
		eventually(t, "the file grows", func() bool { return sizeOf(t, filepath.Join(r.dir, unfinished)) > before })
	}
	got := call[finishResult](r, "stop_recording", nil)
	if got.Name != "recording (2).mp4" || got.Size != sizeOf(t, got.Path) || got.File.GetSize() != got.Size || got.Truncated || got.Seconds < 0.5 {
		t.Errorf("got %+v", got)
	}
	if letters, said := colours(t, got.Path); string(slices.Compact([]byte(letters))) != "rb" || said != "" {
		t.Errorf("its frames are %s: %s", letters, said)
	}

	for age, name := range []string{"unfinished (9).mp4", "unfinished (2).mp4", "unfinished (3).mp4", "unfinished (4).mp4", unfinished, "unfinished work.mp4"} {
		r.write(name, nil)
		check(t, os.Chtimes(filepath.Join(r.dir, name), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	r.do("start_recording", nil)
	r.fails("stop_recording", object{"name": unfinished}, node.Invalid, "choose another")
	r.Halt()
	r.Resume()
	if got := call[finishResult](r, "stop_recording", object{"discard": true}); !got.Truncated || !strings.Contains(fmt.Sprint(got.Notes), "a halt") {
		t.Errorf("after a halt: %+v", got)
	}
	// Only the oldest that was never saved has gone.
	if entries, _ := os.ReadDir(r.dir); len(entries) != 7 || strings.Contains(fmt.Sprint(entries), unfinished) {
		t.Errorf("the folder holds %v", entries)
	}
}

// recorders counts the ffmpegs that record this test's display.
func recorders(t *testing.T) int {
	return len(users(t, fmt.Sprintf("%dx%d\x00-i\x00%s\x00", width, height, os.Getenv("DISPLAY"))))
}

func sizeOf(t *testing.T, path string) int64 {
	info, err := os.Stat(path)
	check(t, err)
	return info.Size()
}

func videoIsBounded(t *testing.T, s session) {
	pen, err := xproto.NewGcontextId(s.x)
	check(t, err)
	xproto.CreateGC(s.x, pen, xproto.Drawable(s.root), 0, nil)
	noise := make([]byte, 64*64*4)
	ends := func(r rig, params object, note string) finishResult {
		r.do("start_recording", params)
		eventually(t, "it ends by itself", func() bool {
			_, _ = rand.Read(noise)
			xproto.PutImage(s.x, xproto.ImageFormatZPixmap, xproto.Drawable(s.root), pen, 64, 64, 0, 0, 0, 24, noise)
			return recorders(t) == 0
		})
		s.paint(0xff0000)
		got := call[finishResult](r, "stop_recording", nil)
		if letters, said := colours(t, got.Path); !got.Truncated || !strings.Contains(fmt.Sprint(got.Notes), note) || strings.Trim(letters, "r")+said != "" {
			t.Errorf("got %+v with the frames %s: %s", got, letters, said)
		}
		return got
	}
	ends(open(t, object{}, nodetest.Setup{}), object{"limit": "1s"}, "its limit of 1s")
	if got := ends(open(t, object{"max_size": "20kB"}, nodetest.Setup{}), nil, "max_size"); got.Size > 20000 {
		t.Errorf("it has %d bytes", got.Size)
	}
	r := open(t, object{"max_size": "100"}, nodetest.Setup{})
	r.fails("start_recording", nil, node.Business, "max_size")
	if entries, _ := os.ReadDir(r.dir); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
}

func whoseDisplay(t *testing.T, _ session) {
	name, cookies := os.Getenv("DISPLAY"), os.Getenv("XAUTHORITY")
	told := func(config, info object) rig {
		config["desktop"] = "desk"
		return open(t, config, nodetest.Setup{Calls: func(action string, _ []byte) (any, error) {
			if action != "desk.info" {
				t.Errorf("it called %s", action)
			}
			return info, nil
		}})
	}
	open(t, object{"session": false}, nodetest.Setup{}).fails("start_recording", nil, node.Denied, "only a virtual display")
	told(object{"session": false}, object{"session": "x11", "display": name}).fails("keep_awake", nil, node.Denied, "only a virtual display")
	told(object{"session": false}, object{"session": "virtual", "display": name, "xauthority": "/tmp/display-1/Xauthority"}).
		fails("start_recording", nil, node.Denied, "is another display")
	told(object{}, object{"model": "a phone"}).fails("start_recording", nil, node.Fatal, "a node of kind desktop")

	t.Setenv("DISPLAY", "")
	t.Setenv("XAUTHORITY", "")
	r := open(t, object{}, nodetest.Setup{})
	r.fails("start_recording", nil, node.Fatal, "there is no display")
	r.fails("keep_awake", nil, node.Fatal, "there is no display")
	t.Setenv("WAYLAND_DISPLAY", "wayland-0")
	r.fails("start_recording", nil, node.Fatal, "Wayland")
	r.fails("keep_awake", nil, node.Business, "on Wayland only")

	r = told(object{"session": false}, object{"session": "virtual", "display": name, "xauthority": cookies})
	r.do("start_recording", nil)
	if letters, _ := colours(t, call[finishResult](r, "stop_recording", nil).Path); strings.Trim(letters, "r") != "" {
		t.Errorf("its frames are %s", letters)
	}
}

// standIn plays a desktop's screen saver on the session bus.
type standIn chan dbus.Sender

func (s standIn) Inhibit(caller dbus.Sender, _, _ string) (uint32, *dbus.Error) {
	s <- caller
	return 1, nil
}

func keepAwake(t *testing.T, s session) {
	r := open(t, object{}, nodetest.Setup{})
	keep := func(length, want string) {
		t.Helper()
		if got := call[awakeResult](r, "keep_awake", object{"for": length}); strings.Join(got.Methods, " ") != want {
			t.Errorf("it holds by %q, want %q", got.Methods, want)
		}
	}
	r.fails("keep_awake", object{"for": "31d"}, node.Invalid, "from 0s to 30d")
	s.blankAfter(1)
	eventually(t, "the screen blanks", s.blank)
	keep("1h", "x11")
	for range 15 {
		if <-time.After(100 * time.Millisecond); s.blank() {
			t.Fatal("the screen is blank")
		}
	}
	keep("100ms", "x11")
	eventually(t, "its time runs out", s.blank)

	bus, err := dbus.ConnectSessionBus()
	check(t, err)
	defer func() { _ = bus.Close() }()
	const service = "org.freedesktop.ScreenSaver"
	callers := make(standIn, 1)
	check(t, bus.Export(callers, "/org/freedesktop/ScreenSaver", service))
	_, err = bus.RequestName(service, 0)
	check(t, err)
	heldUntil := func(what string, release func()) {
		t.Helper()
		caller := string(<-callers)
		holds := func() (has bool) {
			check(t, bus.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, caller).Store(&has))
			return has
		}
		if !holds() {
			t.Errorf("it let go before %s", what)
		}
		release()
		eventually(t, what+" lets go", func() bool { return !holds() })
	}
	keep("1h", "x11 session_bus")
	heldUntil("0s", func() { keep("0s", "") })
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "wayland-0")
	keep("1h", "session_bus")
	heldUntil("a halt", r.Halt)
}

const victimFolder = "MEDIA_TEST_VICTIM"

// victim is the process that nodeIsKilled kills. No supervisor clears up after it.
func victim(t *testing.T) {
	r := open(t, object{"folder": os.Getenv(victimFolder)}, nodetest.Setup{})
	wav, _ := tone(1000, 1, 10*time.Minute)
	r.write("long.wav", wav)
	r.do("keep_awake", nil)
	r.do("start_recording", nil)
	fmt.Println(call[soundResult](r, "play", object{"file": "long.wav", "wait": false}).Simulated)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func nodeIsKilled(t *testing.T, s session) {
	dir := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^TestOnADisplay$")
	victim.Env = append(os.Environ(), victimFolder+"="+dir, "TMPDIR="+t.TempDir())
	_, err := victim.StdinPipe()
	check(t, err)
	output, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	sound, _ := bufio.NewReader(output).ReadString('\n')
	children := func() int {
		return len(users(t, strings.TrimSpace(sound))) + recorders(t)
	}
	if n := children(); n != 2 {
		t.Errorf("it has %d children, and said %s", n, sound)
	}
	check(t, victim.Process.Kill())
	_ = victim.Wait()
	eventually(t, "its children end", func() bool { return children() == 0 })
	if letters, _ := colours(t, filepath.Join(dir, unfinished)); strings.Trim(letters, "r") != "" {
		t.Errorf("its frames are %s", letters)
	}
	s.blankAfter(1)
	eventually(t, "the screen blanks again", s.blank)
}
