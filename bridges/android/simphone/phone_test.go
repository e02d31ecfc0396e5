package simphone

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone/widget"
)

// user works a phone through its shell, and reads it through uiautomator.
type user struct {
	*testing.T
	*Phone
}

func newUser(t *testing.T, o Options) user {
	t.Parallel()
	p := New(o)
	t.Cleanup(func() { _ = p.Close() })
	return user{t, p}
}

func (u user) sh(line string) string {
	u.Helper()
	out, err := link.CaptureLine(u.Context(), u.Phone, line)
	if err != nil {
		u.Fatal(err)
	}
	return out.Text()
}

func (u user) expect(line string, parts ...string) {
	u.Helper()
	out := u.sh(line)
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); strings.Contains(out, absent) == ok {
			u.Fatalf("%s: want %q in:\n%s", line, part, out)
		}
	}
}

type dumped struct {
	Text     string   `xml:"text,attr"`
	Bounds   string   `xml:"bounds,attr"`
	Children []dumped `xml:"node"`
}

const dump = "uiautomator dump >/dev/null; cat /sdcard/window_dump.xml"

// centre returns the middle of the view with a text, or "".
func (u user) centre(text string) string {
	u.Helper()
	pending := make([]dumped, 1)
	if err := xml.Unmarshal([]byte(u.sh(dump)), &pending[0]); err != nil {
		u.Fatal(err)
	}
	for ; len(pending) > 0; pending = append(pending[1:], pending[0].Children...) {
		if pending[0].Text == text {
			var r image.Rectangle
			_, _ = fmt.Sscanf(pending[0].Bounds, "[%d,%d][%d,%d]", &r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y)
			return fmt.Sprint((r.Min.X+r.Max.X)/2, (r.Min.Y+r.Max.Y)/2)
		}
	}
	return ""
}

func (u user) tap(texts ...string) {
	u.Helper()
	for _, text := range texts {
		u.expect("input tap "+u.centre(text), "!Invalid")
	}
}

func TestNotesAreSavedAndDeleted(t *testing.T) {
	u := newUser(t, Options{})
	const note = `it's "$(id)"; <a&b>`
	u.tap("Notes", "Note")
	u.sh(link.Quote("input", "text", note))
	u.tap("Save")
	u.sh("am force-stop sim.notes; monkey -p sim.notes -c android.intent.category.LAUNCHER 1")
	at := u.centre(note)
	u.sh("input swipe " + at + " " + at + " 600")
	u.expect(dump, "Delete this note?", "!Save")
	u.tap("Delete")
	u.expect(dump, "Save", "!it&apos;s")
	u.expect("logcat -d -s Notes:I", "I Notes   : saved a note", "!Start proc")
}

func TestSettingsSwitchAndScroll(t *testing.T) {
	u := newUser(t, Options{})
	u.tap("Settings", "Wi-Fi")
	u.expect("settings get global wifi_on", "1")
	u.expect(dump, "!About phone")
	u.sh("input swipe 500 2200 500 400 300")
	u.tap("About phone")
	u.expect(dump, "Simulated phone")
	u.expect("input keyevent BACK KEYCODE_BACK; dumpsys window", "mCurrentFocus=", "u0 sim.launcher/.MainActivity")
	u.expect("dumpsys window windows", "!mCurrentFocus", "!sim.settings")
}

func TestWorldIsPlayedThroughFiles(t *testing.T) {
	world := filepath.Join(t.TempDir(), "phone")
	u := newUser(t, Options{World: world})
	u.expect("am start sim.companion; "+dump, `text="Connected"`)
	for suffix, text := range map[string]string{".connected": "0\n", ".code": "123456\n"} {
		if err := os.WriteFile(world+suffix, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u.expect(dump, `text="Disconnected"`)
	u.expect("am start -n sim.authenticator/.MainActivity; "+dump, `text="123456" resource-id="sim.authenticator:id/code"`)
}

func form(events *[]string) *App {
	return &App{Package: "test.form", Label: "Form", Main: func(a *Activity) {
		report := func(event string) func() { return func() { *events = append(*events, event) } }
		a.Content = widget.Column(
			widget.Field("Code").With(func(v *widget.View) { v.MaxLength, v.OnEnter = 4, report("enter") }),
			widget.Field("Secret").With(func(v *widget.View) { v.Password = true }),
			widget.Button("Go 🙂", report("go")),
			widget.Spinner("Colour", "Red", "Green"),
			widget.Stack(widget.Button("Under", report("under")), widget.Text("Curtain").With(func(v *widget.View) { v.OnClick = func() {} })),
			widget.Row(
				widget.Text("Card").With(func(v *widget.View) { v.Draggable = true }),
				widget.Text("Tray").With(func(v *widget.View) { v.OnDrop = func(*widget.View) { report("drop")() } })),
			widget.Scroll(),
			widget.Button("Low", report("low")))
	}}
}

func TestTouchesAndKeysGoWhereAndroidSendsThem(t *testing.T) {
	var events []string
	u := newUser(t, Options{Apps: []*App{form(&events)}})
	u.tap("Form", "Under", "Red", "Green", "Code", "Low") // the keyboard covers Low
	u.expect("input text é", "NullPointerException")
	u.expect("input text 'a%sbcd\n\tpw\t '; "+dump, `text="a bc"`, `text="••"`, `text="Green"`, "Go &#128578;")
	u.sh("input draganddrop " + u.centre("Card") + " " + u.centre("Tray"))
	u.tap("Low", "a bc")
	u.expect("input keycombination 113 29; input keyevent 67; "+dump, `text="Code"`)
	if want := []string{"enter", "go", "drop", "low"}; !slices.Equal(events, want) {
		t.Errorf("events: got %q, want %q", events, want)
	}
}

func TestOldAndroid(t *testing.T) {
	u := newUser(t, Options{API: 23, Apps: []*App{form(nil)}})
	u.expect("am start test.form; "+dump, `text="Go .."`)
	u.expect("dumpsys window windows", "mCurrentFocus=Window{", "ty=2011")
	u.expect("cmd package list packages; echo $?", "not found", "127")
}

func TestUiautomatorFailsQuietly(t *testing.T) {
	u := newUser(t, Options{Portal: NewPortal})
	u.expect("uiautomator dump /dev/tty", "UI hierchary dumped to: /dev/tty", "!<node")
	u.SetAnimating(true)
	u.expect("uiautomator dump && echo fine", "could not get idle state", "fine")
	u.SetAutomated(true)
	u.expect("uiautomator dump; content query --uri content://com.mobilerun.portal/ping", "Killed", "not available")
}

func TestScreenshotTurnsWithTheScreen(t *testing.T) {
	u := newUser(t, Options{})
	u.Rotate(1)
	out, err := link.Capture(t.Context(), u.Phone, "screencap", "-p")
	if err != nil {
		t.Fatal(err)
	}
	if c, err := png.DecodeConfig(bytes.NewReader(out.Stdout)); err != nil || c.Width != 2400 || c.Height != 1080 {
		t.Errorf("got %dx%d, %v", c.Width, c.Height, err)
	}
}

func TestTextThatTheFontLacksIsDrawn(t *testing.T) {
	p := New(Options{})
	defer func() { _ = p.Close() }()
	c := canvas{p.sketch().(*image.Paletted)}
	c.fill(c.Rect, white)
	if c.glyph('中', image.Point{}, c.Rect, black); !bytes.Contains(c.Pix, []byte{black}) {
		t.Error("nothing was drawn")
	}
}

func TestRecordingIsWholeOnlyAfterAnInterrupt(t *testing.T) {
	u := newUser(t, Options{})
	const record = "screenrecord /sdcard/%s & until [ -e /sdcard/%[1]s ]; do sleep 0.001; done; pkill -%[1]s screenrecord; wait; cat /sdcard/%[1]s"
	u.expect(fmt.Sprintf(record, "INT"), "ftyp", "moov")
	u.expect(fmt.Sprintf(record, "KILL"), "ftyp", "!moov")
}

func TestNoArgumentsCrashAProgram(t *testing.T) {
	t.Parallel()
	const verbs = "input tap,input swipe,input text,input keyevent,input keycombination,input motionevent,input,am start,am broadcast,am force-stop,am," +
		"pm install,pm uninstall,pm list,pm,cmd package query-activities,cmd,settings put,settings,ime,content insert,content query,dumpsys," +
		"logcat -d,monkey,wm,getprop,date,ps,pidof,kill,ls,rm,cp,chmod,mkdir,grep,sh"
	const words = "- -- -a -c -n -p -S -t -f --es --uri --bind --brief 0 -1 3 4 187 223 224 500 1e99 NaN UP DOWN secure default_input_method packages window " +
		"package set disable sim.launcher sim.notes sim.keyboard sim.notes/.MainActivity https://a a:s:b content://com.mobilerun.portal/state_full /sdcard / é"
	rapid.Check(t, func(rt *rapid.T) {
		p := New(Options{API: rapid.IntRange(21, 36).Draw(rt, "api"), Portal: NewPortal})
		for range 40 {
			argv := strings.Fields(rapid.SampledFrom(strings.Split(verbs, ",")).Draw(rt, "verb"))
			argv = append(argv, rapid.SliceOfN(rapid.SampledFrom(append(strings.Fields(words), "")), 0, 5).Draw(rt, "args")...)
			p.Exec(t.Context(), argv, nil, nil, nil)
		}
	})
}
