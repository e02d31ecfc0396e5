package window

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

func box(x0, y0, x1, y1 float64) uitree.Rect { return uitree.Rect{X0: x0, Y0: y0, X1: x1, Y1: y1} }

func fixtures() map[string]State {
	return map[string]State{
		"api22-dialog-keyboard.txt": {
			ID: "2a03", Package: "org.example.notes", Activity: "org.example.notes.Edit",
			Screen: box(0, 0, 1280, 720), Rotation: 1, Keyboard: box(0, 360, 1196, 720),
		},
		"api26-locked.txt": {ID: "3b01", Package: "com.android.systemui", Screen: box(0, 0, 720, 1280), Asleep: true, Locked: true},
		// Its title names another app.
		"api33-windows-only.txt": {
			ID: "4c03", Package: "org.example.notes", Activity: "org.example.notes.Edit",
			Screen: box(0, 0, 2000, 1000), Rotation: 3, Keyboard: box(0, 500, 2000, 1000),
		},
		"api35-after-hang.txt": {
			ID: "5d01", Package: "org.example.camera", Activity: "org.example.lens.Main", Screen: box(0, 0, 1080, 2250), Rotation: 2,
		},
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func check(t *testing.T, text []byte, want State) {
	t.Helper()
	// Before Android 7, the shell is a terminal that ends lines with CR LF.
	for _, text := range [][]byte{text, bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))} {
		if got, err := parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestForms(t *testing.T) {
	for name, want := range fixtures() {
		t.Run(name, func(t *testing.T) { check(t, read(t, filepath.Join("testdata", name)), want) })
	}
}

func TestRealDumps(t *testing.T) {
	paths, _ := filepath.Glob("../../../../shared/data/android/dumpsys-window/*")
	if len(paths) == 0 {
		t.Skip("there are no real dumps beside this checkout")
	}
	const settings, system = "com.android.settings", "com.android.systemui"
	known := map[string]State{
		"api26": {ID: "170c7e5", Screen: box(0, 0, 1080, 1920), Overlays: []Overlay{{system, box(0, 1794, 1080, 1920)}, {system, box(0, 0, 1080, 63)}}},
		"api29": {ID: "2498e8b", Screen: box(0, 0, 1080, 2400), Overlays: []Overlay{{system, box(0, 2274, 1080, 2400)}, {system, box(0, 0, 1080, 63)}}},
		"api33": {ID: "193671d", Screen: box(0, 0, 1080, 2400), Overlays: []Overlay{{system, box(0, 0, 1080, 63)}}},
		"api36": {ID: "3c4aa18", Screen: box(0, 0, 2076, 2152), Overlays: []Overlay{{system, box(0, 0, 2076, 136)}}},
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			api, _, _ := strings.Cut(filepath.Base(path), "-")
			want := known[api]
			want.Package, want.Activity, want.Frame = settings, settings+".Settings", want.Screen
			check(t, read(t, path), want)
		})
	}
}

func TestOverlaysAreWhatTakesTouchesAboveTheFocus(t *testing.T) {
	window := func(id, pkg, more string) string {
		return "  Window #0 Window{" + id + " u0 W}:\n    mOwnerUid=1 package=" + pkg + "\n    mFrame=[0,0][90,90]\n    " + more + "\n"
	}
	check(t, []byte(window("1", "a.video", "")+window("2", "a.chat", "touchable region=SkRegion((0,0,9,9)(50,50,59,59))")+
		window("3", "a.bar", "touchable region=SkRegion()")+window("4", "a.hidden", "paramsForRotation={\n  bhv=DEFAULT}\n    Requested w=9\n    isVisible=false")+
		window("5", "a.toast", "fl=NOT_FOCUSABLE NOT_TOUCHABLE}")+window("6", "a.old", "mAttrs=WM.LayoutParams{(0,0) fl=#18}")+
		window("7", "a.app", "")+window("8", "a.app", "")+window("9", "a.below", "")+"  mCurrentFocus=Window{8 u0 W}\n"),
		State{ID: "8", Package: "a.app", Frame: box(0, 0, 90, 90), Overlays: []Overlay{
			{"a.video", box(0, 0, 90, 90)}, {"a.chat", box(0, 0, 9, 9)}, {"a.chat", box(50, 50, 59, 59)}, {"a.app", box(0, 0, 90, 90)},
		}})
}

func TestNoFocus(t *testing.T) {
	text := bytes.ReplaceAll(read(t, "testdata/api35-after-hang.txt"), []byte("mCurrentFocus=Window{5d01 u0 Pop-Up Window}"), []byte("mCurrentFocus=null"))
	check(t, text, State{Screen: box(0, 0, 1080, 2250), Rotation: 2})
}

func TestNoWindowManager(t *testing.T) {
	if _, err := parse([]byte("Can't find service: window\n")); err == nil || !strings.Contains(err.Error(), "Can't find service") {
		t.Errorf("got %v", err)
	}
}

// A phone's maker adds lines of its own anywhere.
func TestUnknownLinesChangeNothing(t *testing.T) {
	for name, want := range fixtures() {
		lines := slices.Collect(strings.Lines(string(read(t, filepath.Join("testdata", name)))))
		rapid.Check(t, func(t *rapid.T) {
			at := rapid.IntRange(1, len(lines)).Draw(t, "at")
			extra := "    " + rapid.StringMatching(`mVendor[A-Za-z]{0,8}=[a-z0-9{}\[\], -]{0,30}`).Draw(t, "line") + "\n"
			if got, err := parse([]byte(strings.Join(slices.Insert(slices.Clone(lines), at, extra), ""))); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, %v", name, got, err)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for name := range fixtures() {
		f.Add(read(f, filepath.Join("testdata", name)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, err := parse(text); err == nil && (s.Rotation < 0 || s.Rotation > 3) {
			t.Errorf("rotation %d", s.Rotation)
		}
	})
}
