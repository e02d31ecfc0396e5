package uitree

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// boiler returns a file that the accesskit crate 0.25.2 wrote.
func boiler(t testing.TB) string {
	data, err := os.ReadFile("testdata/boiler.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func read(t failer, file string) *Tree {
	t.Helper()
	tree, err := Parse(strings.NewReader(file))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return tree
}

func TestReadsWhatAccessKitWrote(t *testing.T) {
	file := boiler(t)
	marked, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	unmarked, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + file, strings.ReplaceAll(file, ",", ",\r\n"), marked, unmarked, "[" + file + "]", file + file} {
		expect(t, read(t, saved).Snapshot(0, 0).Text, `
window "Boiler" [e13]
  heading "Settings" level=1
  textbox "Room" [e4] value="Café 厨房" required focused
  textbox "PIN" [e6] password readonly filled
  checkbox "Eco" [e7] checked
  slider "Target" [e8] value=21.5 range=5..30
  scrollview [e10] scroll=0/80
    button "Save" [e11] disabled
    link "Help" [e12]
  status "Heating" busy`)
	}
	tree := read(t, file)
	if save := tree.Node(11); save.Bounds != (Rect{20, 200, 120, 240}) || save.State&Offscreen != 0 || tree.Node(12).State&Offscreen == 0 {
		t.Errorf("save is %+v, and help %+v", save, tree.Node(12))
	}
	if exported, err := tree.AccessKit(); err != nil || bytes.Contains(exported, []byte("hunter2")) {
		t.Errorf("%s, %v", exported, err)
	}
}

func TestReadsTheFlatForm(t *testing.T) {
	expect(t, read(t, `{"tree":{"root":1},"focus":1,"nodes":[[1,{"role":"window","children":[2,3,4]}],
		[2,{"role":"staticText","name":"Hi"}],[3,{"role":"group","name":"Go","actions":["default"],"disabled":true}],
		[4,{"role":"button","hidden":true}]]}`).Snapshot(0, 0).Text, "window [e1]\n  \"Hi\"\n  group \"Go\" [e3] disabled")
}

const (
	echoWhole  = `{"source":"b/tree","value":{"whole":true,"version":4,"root":1,"nodes":[{"id":1,"role":"label","name":"a","range":null}]}}` + "\n"
	echoChange = `{"source":"b/tree","value":{"base":4,"version":5,"nodes":[{"id":1,"role":"label","name":"b"}]}}` + "\n"
)

func TestReadsEchoFromTheLastWholeTree(t *testing.T) {
	expect(t, read(t, echoChange+echoWhole+echoChange).Text(1), "b")
	expect(t, read(t, echoWhole+echoChange+echoChange+echoWhole).Text(1), "a")
}

func TestBadFilesNameThePlace(t *testing.T) {
	nodes := func(pairs string) string { return "{\"tree\":{\"root\":0},\"nodes\":[\n" + pairs + "]}" }
	for file, want := range map[string]string{
		"\r\n":                                "the file is empty",
		"\nhello":                             "line 2, column 1: expected AccessKit JSON",
		`{"a":1}`:                             "expected AccessKit JSON",
		"{\"nodes\":[\n1,]}":                  "line 2, column 3: not JSON",
		"{\"nodes\":[\n[1":                    "line 2, column 3: the JSON is cut short",
		"{\"nodes\":\n\"caf\xe9\"}":           "line 2, column 5: byte 0xE9 is not UTF-8",
		`{"nodes":{}}`:                        "line 1, column 10: nodes cannot hold this object",
		`{"nodes":[]}`:                        `no "tree"`,
		nodes(""):                             "the root, node 0, is missing",
		nodes(`[0,{"role":"PasswordInput"}]`): `no role "PasswordInput" (did you mean "passwordInput"?)`,
		nodes(`["0",{}]`):                     "line 2, column 1: nodes[0]: the id must be a whole number",
		nodes(`[0,{"role":"window"}],[1,{}]`): `line 2, column 23: nodes[1]: the node has no "role"`,
		nodes(`[0,{"role":"window","properties":{"label":7}}]`): "properties.label cannot hold this number",
		nodes(`[0,{"role":"window","children":[5]}]`):           "node 0 has the child 5, which is missing",
		nodes(`[0,{"role":"window","children":[0]}]`):           "inside itself",
		echoChange:                                     "no line holds a whole tree",
		echoWhole + echoChange + echoChange:            "line 3, column 1: updates are missing",
		echoWhole + "\n  oops":                         "line 3, column 3: not JSON",
		`{"source":"s/reading","value":{"celsius":1}}`: "not a tree update",
	} {
		if _, err := Parse(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestAccessKitRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := anyTree(t)
		exported, err := tree.AccessKit()
		if err != nil {
			t.Fatal(err)
		}
		back := read(t, string(exported))
		for n := range tree.All() {
			want, got := *n, *back.Node(n.ID)
			if parent := tree.Parent(n.ID); parent != nil && parent.Children[0] == n.ID {
				want.State &^= Inline
			}
			if !sameContent(&want, &got) {
				t.Fatalf("%+v came back as %+v", want, got)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(boiler(f))
	f.Add(echoWhole + echoChange)
	f.Fuzz(func(t *testing.T, file string) {
		tree, err := Parse(strings.NewReader(file))
		if err != nil {
			return
		}
		tree.Markdown(0)
		if s := tree.Snapshot(0, 300); len(s.Text) > 300 {
			t.Errorf("%d bytes", len(s.Text))
		}
		for n := range tree.All() {
			if got, err := tree.One(tree.Locate(n.ID), nil); got != n {
				t.Errorf("%s: %v", n.ID.Ref(), err)
			}
		}
	})
}

func TestAnUnmeasuredScrollShowsItsAxesAndSurvivesAccessKit(t *testing.T) {
	area := func(name string, x, y float64) *sketch {
		return el("scrollView", name, func(n *Node) { n.Scroll = &Scroll{MaxX: x, MaxY: y, Unmeasured: true} })
	}
	tree := build(t, el("window", area("Rows", 0, 1), area("Tabs", 1, 0), area("Map", 1, 1)))
	saved, err := tree.AccessKit()
	if err != nil {
		t.Fatal(err)
	}
	for _, tree := range []*Tree{tree, read(t, string(saved))} {
		expect(t, tree.Snapshot(0, 0).Text, `
window [e1]
  scrollview "Rows" [e2] scrollable
  scrollview "Tabs" [e3] scrollable_x
  scrollview "Map" [e4] scrollable scrollable_x`)
	}
}
