package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/file"
)

type object = map[string]any

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestWriteAppendAndRead(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	n := nodetest.Start(t, file.Kind, nodetest.Setup{Config: object{"folder": dir, "max_size": "10B"}})
	for _, step := range []struct {
		params object
		class  node.Class
		want   string
	}{
		{object{"text": "one", "append": true}, 0, "one"},
		{object{"text": "two"}, 0, "two"},
		{object{"text": " é", "append": true}, 0, "two é"},
		{object{"text": "12345", "append": true}, node.Business, "two é"},
		{object{"text": "12345678901"}, node.Business, "two é"},
		{object{"text": ""}, 0, ""},
	} {
		step.params["path"] = "a/b.txt"
		_, err := nodetest.Call[object](n, "write", step.params)
		got, readErr := nodetest.Call[object](n, "read", object{"path": "a/b.txt"})
		if node.ClassOf(err) != step.class || readErr != nil || got["text"] != step.want {
			t.Errorf("%v: got %v, then %v, %v", step.params, err, got, readErr)
		}
	}
	if entries, _ := os.ReadDir(filepath.Join(dir, "a")); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
	check(t, os.WriteFile(filepath.Join(dir, "long"), []byte("12345678901"), 0o600))
	for path, want := range map[string]node.Class{"none": node.Business, "long": node.Business, "a": node.Invalid, "long/x": node.Invalid, "": node.Invalid} {
		if _, err := nodetest.Call[object](n, "read", object{"path": path}); node.ClassOf(err) != want {
			t.Errorf("%q: got %v (%v)", path, err, node.ClassOf(err))
		}
	}
}

func TestNothingOutsideOrProtectedIsTouched(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "flow")
	in := func(name string) string { return filepath.Join(dir, name) }
	check(t, os.MkdirAll(in("skills"), 0o700))
	for _, path := range []string{in("dataflow.yml"), in("linked.yml"), in("../other")} {
		check(t, os.WriteFile(path, []byte("kept"), 0o600))
	}
	for name, target := range map[string]string{
		"up": "..", "out": in("../other"), "nowhere": "../new", "alias": "dataflow.yml", "s": "skills", "later": "state/x",
		"skills/a.yml": "../linked.yml", "fine": "plain.txt",
	} {
		check(t, os.Symlink(target, in(name)))
	}
	check(t, os.Link(in("dataflow.yml"), in("hard")))
	check(t, os.Link(in("../other"), in("twin")))
	n := nodetest.Start(t, file.Kind, nodetest.Setup{
		Config: object{"folder": dir}, Protected: []string{in("dataflow.yml"), in("skills"), in("state")},
	})
	for _, path := range []string{
		"../other", in("../other"), "up/other", "out", "nowhere", "dataflow.yml", "x/../dataflow.yml", "up/flow/dataflow.yml",
		"alias", "hard", "skills/new.yml", "s/deep/new.yml", "state", "STATE/x", "later", "linked.yml",
	} {
		for action, params := range map[string]object{"read": {}, "write": {"text": "x"}, "append_rows": {"rows": []object{{"kept": 1}}}} {
			params["path"] = path
			if _, err := nodetest.Call[object](n, action, params); node.ClassOf(err) != node.Denied {
				t.Errorf("%s %s: got %v", action, path, err)
			}
		}
	}
	for _, path := range []string{"twin", "fine"} {
		_, err := nodetest.Call[object](n, "write", object{"path": path, "text": "x", "append": true})
		check(t, err)
	}
	for name, want := range map[string]string{"dataflow.yml": "kept", "linked.yml": "kept", "../other": "kept", "twin": "keptx", "plain.txt": "x"} {
		wantContent(t, in(name), want)
	}
}

func TestAppendRows(t *testing.T) {
	dir := t.TempDir()
	n := nodetest.Start(t, file.Kind, nodetest.Setup{Config: object{"folder": dir}})
	params := object{"path": "log.csv", "key": "id", "columns": []string{"id", "c", "note"}, "rows": []object{
		{"id": "=1", "c": -3.5, "note": "a \"b\",\nc"}, {"id": int64(9007199254740993), "note": []int{1, 2}, "other": 1}, {"id": "=1"},
	}}
	for _, want := range [][2]int{{2, 1}, {0, 3}} {
		got, err := nodetest.Call[map[string]int](n, "append_rows", params)
		if err != nil || [2]int{got["added"], got["skipped"]} != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	delete(params, "columns")
	if _, err := nodetest.Call[object](n, "append_rows", params); node.ClassOf(err) != node.Business || !strings.Contains(err.Error(), `log.csv: it has no column "other"`) {
		t.Errorf("got %v", err)
	}
	params["key"] = "c"
	if _, err := nodetest.Call[object](n, "append_rows", params); node.ClassOf(err) != node.Invalid || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("got %v", err)
	}
	wantContent(t, filepath.Join(dir, "log.csv"), "\uFEFFid,c,note\r\n'=1,-3.5,\"a \"\"b\"\",\nc\"\r\n9007199254740993,,\"[1,2]\"\r\n")
}
