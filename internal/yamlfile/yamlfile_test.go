package yamlfile

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"agentkit/internal/schema"
)

func environment(name string) (string, bool) {
	value, ok := map[string]string{"PIN": "17", "EMPTY": "", "TRICK": "${PIN}: [x", "BIG": strings.Repeat("x", 4096)}[name]
	return value, ok
}

// outcome returns the tree as JSON, or else the problems.
func outcome(text string) string {
	d, problems := parse([]byte(text), environment)
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%d: %s", p.Line, p.Message))
	}
	if lines != nil {
		return strings.Join(lines, "\n")
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(d.Value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(out.String())
}

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	const clean = "# 温度 🌡\nname: café\nnodes:\n  - id: 'a'\n    text: |\n      one\n      two\n  - {safe: off}\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	want := map[string]any{"name": schema.Plain("café"), "nodes": []any{
		map[string]any{"id": "a", "text": "one\ntwo\n"}, map[string]any{"safe": schema.Plain("off")},
	}}
	for name, saved := range map[string]string{
		"clean":            clean,
		"BOM":              "\ufeff" + clean,
		"CRLF":             crlf,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"markers":          "--- " + clean + "...\n",
		"UTF-16LE":         toUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16BE":         toUTF16("\ufeff"+clean, binary.BigEndian),
		"bare UTF-16LE":    toUTF16(clean, binary.LittleEndian),
		"bare UTF-16BE":    toUTF16(crlf, binary.BigEndian),
	} {
		path := filepath.Join(t.TempDir(), "流程 é.yml")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		d, problems := Read(path)
		if problems != nil || !reflect.DeepEqual(d.Value, want) || d.Line("nodes", "1", "safe") != 8 {
			t.Errorf("%s: got %v, %v", name, d, problems)
		}
	}
}

func TestValues(t *testing.T) {
	for _, tc := range [][2]string{
		{"a: 1.10\nb: ~\nc:\non: 0x1F\n1: 123456789012345678901234567890", `{"1":"123456789012345678901234567890","a":"1.10","b":null,"c":null,"on":"0x1F"}`},
		{"%YAML 1.2\n---\na: 1\n---\n", `{"a":"1"}`},
		{"a: {c: [curl, http://x:80/y, 12:30]}", `{"a":{"c":["curl","http://x:80/y","12:30"]}}`},
		{`{"a":1,"b" :["x"]}`, `{"a":"1","b":["x"]}`},
		{"a: {when: x < 3 && y << 1 > 2}", `{"a":{"when":"x < 3 && y << 1 > 2"}}`},
		{"a:\tb\n\t\nc: |\n  w\n  \tx\n  \u00a0y\nd: [\n\t1]", "{\"a\":\"b\",\"c\":\"w\\n\\tx\\n\u00a0y\\n\",\"d\":[\"1\"]}"},
		{`a: ['C:\Users', C:\users, "\\users\u00e9\x41"]`, `{"a":["C:\\Users","C:\\users","\\userséA"]}`},
		{"a: &long_anchor_name {x: 1, y: 1}\nb: {y: 2, <<: *long_anchor_name}", `{"a":{"x":"1","y":"1"},"b":{"x":"1","y":"2"}}`},
		{"- &a {x: 1}\n- &b {x: 2, y: 2}\n- <<: [*a, *b]\n  y: 3\n  '<<': 4", `[{"x":"1"},{"x":"2","y":"2"},{"<<":"4","x":"1","y":"3"}]`},
		{"a:\n- # none\nb:\n- &x\nc: &y", `{"a":[null],"b":[null],"c":null}`},
		{"a: \"x\t y\t\tz\"\t# c\nb: 1", `{"a":"x\t y\t\tz","b":"1"}`},
		{"- &a 1\n- *a\n- &a 2\n- *a", `["1","1","2","2"]`},
		{"a: GPIO${PIN}\nb: '${NONE:-x y}'\nc: ${EMPTY:-d}\nd: ${EMPTY}\ne: ${TRICK}", `{"a":"GPIO17","b":"x y","c":"d","d":"","e":"${PIN}: [x"}`},
		{"a: {b: ${PIN}, c: [${NONE:-x,y}, ${NONE:-}]}", `{"a":{"b":"17","c":["x,y",""]}}`},
		{"${PIN}: $PIN $${PIN} ${PIN%7} ${1} $$ ${PIN # ${NONE}", `{"${PIN}":"$PIN ${PIN} ${PIN%7} ${1} $$ ${PIN"}`},
		{`a: "“quoted”：it’s"`, `{"a":"“quoted”：it’s"}`},
	} {
		if got := outcome(tc[0]); got != tc[1] {
			t.Errorf("%q:\ngot  %s\nwant %s", tc[0], got, tc[1])
		}
	}
}

func TestMessages(t *testing.T) {
	for _, tc := range [][2]string{
		{"", "0: the file is empty"},
		{"# nothing\n---\n", "0: the file is empty"},
		{"a:\n\tb: 1", "2: this line is indented with a tab"},
		{"a:\n  b: 1\n  \tc: 1", "3: this line is indented with a tab"},
		{"a: x\ty", "1: an unquoted value has a tab in it"},
		{"a:\n\u00a0\u00a0b: 1", "2: this line has a no-break space (U+00A0): replace it"},
		{"a: 1\nb:\u00a02\nc: 3", "2: this line has a no-break space"},
		{"a: 1\u200b", "1: this line has an invisible character (U+200B): delete it"},
		{"a: 1\nb：2", `2: this line has a full-width colon (：): type ":" and a space`},
		{"a: “b: c”", `1: this line has a curly quote (“): use straight quotes`},
		{"a: “b”", `1: curly quotes are kept as part of the text`},
		{"a: 1\nb: caf\xe9", "2: byte 0xE9 is not UTF-8"},
		{"\x7fELF\x02\x01\x00\x00\x00", "0: the file holds binary data"},
		{"\xff\xfea\x00:", "0: the file is damaged UTF-16"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "0: the file is saved as UTF-32"},
		{"a: \x1b[0m", "1: the line holds the invisible control character U+001B"},
		{"a: 1\nb: 2\na: 3", `3: the key "a" is already set on line 1`},
		{"a: 1\n---\nb: 2", "3: a second YAML document starts here"},
		{"a: !hot", `1: a value that starts with "!" is read as a YAML tag: put the value in quotes`},
		{"a: x ? 1 : 2", `1: a second ": " in one value: put the value in quotes`},
		{"a: 1\nb: 'x\nc: 2", "2: a quote that opens here is never closed"},
		{`a: "C:\Users\someone"`, "1: a backslash within double quotes starts an escape"},
		{"a: [1, 2\nb: 3", "2: not valid YAML (',' or ']' must be specified): close every [ and {"},
		{"a:\n  b: 1\n c: 2", "3: not valid YAML (value is not allowed in this context): check the indentation"},
		{"a: &base 1\nb: *bsae", `2: no anchor "bsae" is defined above this alias (did you mean "base"?)`},
		{"a: &a [*a]", `1: the alias "a" is inside its own anchor`},
		{"a: &a 1\nb: {<<: *a}", "2: << takes a mapping"},
		{"a: 1\nb: x${NONE}", "2: the environment variable NONE is not set"},
	} {
		if got := outcome(tc[0]); !strings.HasPrefix(got, tc[1]) {
			t.Errorf("%q:\ngot  %s\nwant %s", tc[0], got, tc[1])
		}
	}
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	for _, tc := range []struct{ name, text, want string }{
		{"size", repeat("#", maxFileSize+1), "limit of 1 MiB"},
		{"brackets", repeat("[", 100_000), "limit of 64 levels"},
		{"dashes", repeat("- ", 65) + "a", "limit of 64 levels"},
		{"depth through aliases", "a0: &a0 x\n" + numbered(70, "a%[1]d: &a%[1]d [*a%[2]d]\n"), "limit of 64 levels"},
		{"tokens", repeat("[", maxFileSize-1), "limit of 150000 keys, values and punctuation"},
		{"keys", numbered(maxKeys+1, "k%d: %d\n"), "limit of 1000 keys"},
		{"flow keys", "{" + numbered(maxKeys, "k%d: %d, ") + "z: 1}", "limit of 1000 keys"},
		{"empty items", repeat("-\n", 100_000), "limit of 10000 empty values"},
		{"empty keys", repeat("- {a, b: }\n", 6000), "limit of 10000 empty values"},
		{"tabs", `a: "x` + repeat("\t", 101) + `x"`, "limit of 100 tabs"},
		{"alias bomb", "a0: &a0 x\n" + numbered(40, "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n"), "limit of 250000 values"},
		{"merge bomb", "a0: &a0 {x: 1}\n" + numbered(40, "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d]}\n"), "limit of 250000 values"},
		{"text bomb", "- &a " + repeat("x", 100_000) + repeat("\n- *a", 100), "limit of 8 MiB"},
		{"variable bomb", "a: " + repeat("${BIG}", 10_000), "limit of 8 MiB"},
	} {
		if got := outcome(tc.text); !strings.Contains(got, tc.want) {
			t.Errorf("%s: got %.200s, want %s", tc.name, got, tc.want)
		}
	}
	for _, text := range []string{
		repeat("- ", maxDepth) + "a", repeat("{a: ", maxDepth) + repeat("}", maxDepth),
		numbered(maxKeys, "k%d: %d\n"), repeat("- a:\n  - &x b\n", maxEmpty+1),
	} {
		if _, problems := parse([]byte(text), environment); problems != nil {
			t.Errorf("%.20q is within the limits, but got %v", text, problems)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "this is a folder", filepath.Join(dir, "none.yml"): "no such file"} {
		if d, problems := Read(path); d != nil || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %s", path, problems, want)
		}
	}
}

func TestLinesAndKeys(t *testing.T) {
	d, problems := parse([]byte("base: &b\n  z: ${NONE}\nnodes:\n  # one\n  - y: |\n      text\n    <<: *b\n    a:\n      - 1\n      -\n  - {\n    k: v}\n"), environment)
	for path, want := range map[string]int{
		"nodes": 3, "nodes 0": 5, "nodes 0 z": 2, "nodes 0 a": 8, "nodes 0 a 1": 10, "nodes 1 k": 12, "nodes 0 none": 5, "nodes 7 y": 3,
	} {
		if got := d.Line(strings.Fields(path)...); got != want {
			t.Errorf("Line(%s) = %d, want %d", path, got, want)
		}
	}
	if got := d.Keys("nodes", "0"); !slices.Equal(got, []string{"y", "z", "a"}) {
		t.Errorf("Keys = %v", got)
	}
	if len(problems) != 2 || !slices.Equal(problems[1].Path, []string{"nodes", "0", "z"}) {
		t.Errorf("the unset variable is not reported at each of its paths: %v", problems)
	}
}

// JSON is YAML, so it serves to write any tree of text.
func TestJSONReadsBack(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ax uU:,-#<&*!{}[]'\"\\\t\n\u00a0é温🌡")), 0, 12, -1)
	var tree func(depth int) *rapid.Generator[any]
	tree = func(depth int) *rapid.Generator[any] {
		if depth == 0 {
			return text.AsAny()
		}
		return rapid.OneOf(text.AsAny(), rapid.SliceOfN(tree(depth-1), 1, 3).AsAny(), rapid.MapOfN(text, tree(depth-1), 1, 3).AsAny())
	}
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{"root": tree(3).Draw(t, "tree")}
		data, _ := json.MarshalIndent(want, "", rapid.SampledFrom([]string{"", "  ", "\t"}).Draw(t, "indent"))
		if rapid.Bool().Draw(t, "UTF-16") {
			data = []byte(toUTF16(string(data), binary.LittleEndian))
		}
		if d, problems := parse(data, environment); problems != nil || !reflect.DeepEqual(d.Value, want) {
			t.Fatalf("%s\ngave %v, %v", data, d, problems)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("a: &a {b: ${PIN}, c: [1, 'x']}\nd:\n  <<: *a\n  e: |\n    text\n? f\n: !!str \"\\u00e9\"\n"))
	f.Add([]byte("%YAML 1.2\n---\n- - a\n  -\n- >-\n  b\n...\n"))
	f.Add([]byte(toUTF16("\ufeffa: 1\r\n", binary.BigEndian)))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, problems := parse(data, environment)
		if d == nil && len(problems) != 1 {
			t.Errorf("no document, and %d problems", len(problems))
		}
		for _, p := range problems {
			if p.Message == "" || strings.Contains(p.Message, "\n") || p.Line < 0 {
				t.Errorf("malformed problem %+v", p)
			}
		}
		if d == nil {
			return
		}
		if text, err := json.Marshal(d.Value); err != nil || strings.ContainsFunc(string(text), isMask) {
			t.Errorf("got %s, %v", text, err)
		}
	})
}
