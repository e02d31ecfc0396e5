package views

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentkit/bridges/uitree"
)

func file(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func saved(t failer, file string) *uitree.Tree {
	t.Helper()
	tree, err := uitree.Parse(strings.NewReader(file), Forms()...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return tree
}

// The fixtures are written for these tests, in the forms that real dumps have.
func TestTheFixturesAreReadWhole(t *testing.T) {
	t.Parallel()
	readWhole(t, "testdata")
	expect(t, saved(t, file(t, "testdata/compose.xml")).Snapshot(0, 0).Text, `
window "org.example.garden" [e1]
  scrollview [e4]
    "🌱 Seedlings\nweek 3"
    group "Soil is 18 degrees"
      "18"
      "°C"
    textbox [e9] value="Thin out the rows"
    button "Dictate" [e10]
    button "Save note" [e12]
  button "Today" [e15] selected
  button "Plans" [e17]`)
	flutter := saved(t, file(t, "testdata/flutter.xml"))
	for _, l := range []uitree.Locator{{Role: "button", Name: "番茄 需要浇水 12分钟前"}, {Role: "button", Has: "番茄"}, {Text: "Cover the beds"}} {
		if _, err := flutter.One(l, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestRealDumpsAreReadWhole(t *testing.T) {
	t.Parallel()
	const folder = "../../../../shared/data/android/xml"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the real dumps are not there")
	}
	readWhole(t, folder)
}

// readWhole checks each dump in a folder against its attributes, which it picks out without the parser.
func readWhole(t *testing.T, folder string) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*.xml"))
	if len(paths) == 0 {
		t.Fatal("no dumps")
	}
	tag, attribute := regexp.MustCompile(`<node(?:\s+[\w-]+=(?:"[^"]*"|'[^']*'))*`), regexp.MustCompile(`([\w-]+)=("[^"]*"|'[^']*')`)
	for _, path := range paths {
		dump := file(t, path)
		tree := saved(t, dump)
		snapshot, refs := tree.Snapshot(0, 0).Text, map[uitree.ID]bool{}
		if len(snapshot)*5 > len(dump) {
			t.Errorf("%s: %d bytes give a snapshot of %d", path, len(dump), len(snapshot))
		}
		for _, node := range tag.FindAllString(dump, -1) {
			a := map[string]string{}
			for _, match := range attribute.FindAllStringSubmatch(node, -1) {
				a[match[1]] = html.UnescapeString(match[2][1 : len(match[2])-1])
			}
			bounds := corners(a["bounds"])
			for _, words := range []string{a["text"], a["content-desc"]} {
				if strings.TrimSpace(words) == "" || a["password"] == "true" {
					continue
				}
				found, err := tree.Find(uitree.Locator{Name: words}, nil)
				if err != nil || len(found) == 0 {
					t.Errorf("%s: %q is not found: %v", path, words, err)
				}
				for part := range strings.Lines(words) {
					if !strings.Contains(snapshot, strings.ReplaceAll(strings.TrimSpace(part), `"`, `\"`)) {
						t.Errorf("%s: the snapshot lacks %q", path, part)
					}
				}
			}
			if a["clickable"] == "true" && !claimRef(tree, snapshot, refs, bounds, a["resource-id"]) {
				t.Errorf("%s: the clickable view at %s has no ref in:\n%s", path, a["bounds"], snapshot)
			}
		}
	}
}

func corners(bounds string) uitree.Rect {
	var r uitree.Rect
	_, _ = fmt.Sscanf(bounds, "[%g,%g][%g,%g]", &r.X0, &r.Y0, &r.X1, &r.Y1)
	return r
}

// claimRef looks for a ref that no other view has claimed, of an element that starts where a view does.
func claimRef(tree *uitree.Tree, snapshot string, claimed map[uitree.ID]bool, at uitree.Rect, id string) bool {
	nodes := slices.Collect(tree.All())
	i := slices.IndexFunc(nodes, func(n *uitree.Node) bool {
		there := n.Bounds.X0 == at.X0 && n.Bounds.Y0 == at.Y0 && n.Bounds.X1 == at.X1 && n.AuthorID == id
		return there && !claimed[n.ID] && n.Actions&uitree.Click != 0 && strings.Contains(snapshot, "["+n.ID.Ref()+"]")
	})
	if i >= 0 {
		claimed[nodes[i].ID] = true
	}
	return i >= 0
}

func FuzzSaved(f *testing.F) {
	f.Add(`<hierarchy><node class="a.ListView" scrollable="true" bounds="[0,0][9,9]"><node text="a" clickable="true" bounds="[0,0][9,5]"/></node></hierarchy>`)
	f.Add(`Row: 0 result={"status":"success","data":"[{\"className\":\"Button\",\"text\":\"a\",\"bounds\":\"0, 0, 9, 9\"}]"}`)
	f.Add(`{"a11y_tree":{"className":"a.EditText","isFocused":true,"boundsInScreen":{"right":9,"bottom":9},"children":[]}}`)
	f.Fuzz(func(t *testing.T, file string) {
		p := newPhone(t)
		portal, _ := ParsePortal([]byte(file))
		dumped, _ := ParseDump([]byte(file))
		for _, roots := range [][]*View{portal.Roots, dumped} {
			tree, err := p.See(Scene{Roots: roots})
			if err != nil {
				continue
			}
			for n := range tree.All() {
				_, _ = p.Reach(n.ID)
			}
			if again, _ := p.See(Scene{Roots: roots}); again != tree {
				t.Error("the same scene gives another tree")
			}
			_, _ = p.See(Scene{Roots: slices.Concat(roots, roots)})
		}
	})
}
