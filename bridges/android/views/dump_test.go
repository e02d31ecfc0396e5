package views

import (
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

const garden = `
window "org.example.garden" [e1]
  button [e4]
  heading "Beds & \"pots\"" level=1
  textbox "Find a plant" [e6] focused
  textbox "PIN" [e7] password filled
  list [e8] scrollable
    listitem "Basil" [e9]
      "Watered <1 h ago"
      button "Edit" [e13]
    listitem "薄荷" [e14]
      "Dry"
      button "Edit" [e18]
    switch "Drip line" [e20] checked
  button "Water all" [e23] disabled`

// resaved returns a file as shells and editors on other systems save it.
func resaved(file string) []string {
	marked, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	unmarked, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(file)
	return []string{file, "\ufeff" + file, strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r\r\n"), marked, unmarked}
}

func TestADumpIsReadThroughItsNoise(t *testing.T) {
	t.Parallel()
	dump := file(t, "testdata/views.xml")
	_, bare, _ := strings.Cut(dump, "?>")
	const notice = "UI hierchary dumped to: /dev/tty\n"
	for _, printed := range []string{
		dump, bare, notice + dump, strings.TrimSpace(dump) + notice, strings.Replace(dump, "UTF-8", "UTF-16", 1),
		"java.io.FileNotFoundException: theme.xml\n\tat java.io.FileInputStream.<init>(FileInputStream.java:159)\n" + dump,
		`<displays><display id="0"><window active="false"><hierarchy><node text="12:00" bounds="[0,0][9,9]"/></hierarchy></window>` +
			`<window active="true">` + bare + `</window></display></displays>`,
	} {
		for _, file := range resaved(printed) {
			expect(t, saved(t, file).Snapshot(0, 0).Text, garden)
		}
	}
}

func TestAFailedDumpIsNoScreen(t *testing.T) {
	t.Parallel()
	const idle = "ERROR: could not get idle state.\n"
	for printed, want := range map[string]error{
		idle:                                 ErrNotIdle,
		idle + file(t, "testdata/views.xml"): ErrNotIdle,
		"ERROR: null root node returned by UiTestAutomationBridge.\n":                        ErrNoRoot,
		`<hierarchy rotation="0" />`:                                                         ErrNoRoot,
		`<hierarchy><node text="could not get idle state" bounds="[0,0][9,9]"/></hierarchy>`: nil,
	} {
		for _, file := range resaved(printed) {
			if _, err := uitree.Parse(strings.NewReader(file), Forms()...); !errors.Is(err, want) {
				t.Errorf("%.60q: got %v, want %v", file, err, want)
			}
		}
	}
}

func TestABadFileIsRefusedWithItsPlace(t *testing.T) {
	t.Parallel()
	const node = `<node bounds="[0,0][9,9]"`
	for file, want := range map[string]string{
		"<hierarchy>\n  " + node + " text=\"é":                "line 2, column 36: the XML is cut short",
		"noise\n<hierarchy>\n" + node + "></hierarchy>":       "line 3, column 38: not XML: element <node> closed by </hierarchy>",
		"<hierarchy>\n <node bounds=\"[0,0]\"/>":              `line 2, column 2: bounds="[0,0]" is not [left,top][right,bottom]`,
		"<hierarchy>\n<node/>":                                "line 2, column 1: <node> has no bounds",
		"<hierarchy>" + node + ` password="yes"/>`:            `line 1, column 12: password="yes" is neither true nor false`,
		"<?xml version='1.0'?>\n<manifest/>":                  "line 2, column 1: expected the <hierarchy>",
		"<hierarchy>" + node + "/></hierarchy>\n<hierarchy/>": "line 2, column 1: a second dump starts here",
		"<hierarchy>" + strings.Repeat(node+">", 300):         "nested more than 250 deep",
		"<hierarchy>" + strings.Repeat("<window/>", maxViews): "more than 50,000 views",
		"UI hierchary dumped to: /sdcard/window_dump.xml\n":   "the XML is in the file that it names",
		"Dear Sir": `line 1, column 1: expected AccessKit JSON (an object with "nodes"), the Droidrun Portal's JSON, a uiautomator dump, or`,
		"\nRow: 0 result={\"status\":\"success\",\"result\":{":                           "line 2, column 45: the JSON is cut short",
		"{\"a11y_tree\":\n[{\"className\":7}]}":                                          "line 2, column 15: className cannot hold this number",
		`{"a11y_tree":[{"className":"View"}]}`:                                           "line 1, column 14: view 1 of this tree has neither boundsInScreen",
		`{"status":"success","data":"[{\"text\" 1}]"}`:                                   "line 1, column 28: in this string, line 1, column 10: not JSON",
		`{"status":"success","result":"pong"}`:                                           "line 1, column 30: this holds no tree",
		`Row: 0 result={"status":"error","error":"Accessibility service not available"}`: `the error "Accessibility service not available"`,
		"Error while accessing provider:com.droidrun.portal\n":                           "check that it is installed",
	} {
		if _, err := uitree.Parse(strings.NewReader(file), Forms()...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", file, err, want)
		}
	}
	if _, err := ParseDump(make([]byte, maxBytes+1)); !errors.Is(err, errTooLarge) {
		t.Error(err)
	}
}

func TestAnyTextSurvivesADump(t *testing.T) {
	t.Parallel()
	read := func(t failer, escaped string) string {
		roots, err := ParseDump([]byte(`<hierarchy><node bounds="[0,0][9,9]" text="` + escaped + `"/></hierarchy>`))
		if err != nil {
			t.Fatalf("%v", err)
		}
		return roots[0].Text
	}
	expect(t, read(t, "&#55357;&#56898; .."), "🙂 ..")
	pieces := rapid.SampledFrom([]string{"a", " ", "\n", "\t", `"`, "'", "<hierarchy>", "&#10;", "张", "🙂", "null root node", dumpedTo, rowPrefix})
	rapid.Check(t, func(t *rapid.T) {
		var escaped strings.Builder
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		if err := xml.EscapeText(&escaped, []byte(text)); err != nil || read(t, escaped.String()) != text {
			t.Fatalf("%q is read as %q", text, read(t, escaped.String()))
		}
	})
}
