package adb_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/android/adb/adbtest"
	"agentkit/bridges/android/simphone"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func folderOf(t *testing.T, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPushAndPull(t *testing.T) {
	t.Parallel()
	content, large := []byte("a\r\n\x00\xff"), bytes.Repeat([]byte("x"), 300<<10)
	dir := folderOf(t, map[string][]byte{"a.bin": content, "large": large, "dataflow.yml": nil})
	r := startWith(t, adbtest.Start(t), simphone.Options{}, nodetest.Setup{
		Config:    params{"folder": dir, "max_size": "100KiB"},
		Protected: []string{filepath.Join(dir, "dataflow.yml"), filepath.Join(dir, "skills")},
	})
	const there = "/sdcard/new/it's $(a).bin"
	r.do("push", params{"file": "a.bin", "to": there})
	saved := r.do("pull", params{"from": there, "name": "a.bin"})
	r.equal(saved["name"], "a (2).bin")
	r.do("push", params{"file": saved["file"], "to": "/sdcard/b.bin"})
	got, err := os.ReadFile(r.do("pull", params{"from": "/sdcard/b.bin"})["path"].(string))
	r.equal(err == nil && bytes.Equal(got, content), true)

	if err := r.phone.Push(t.Context(), "/sdcard/large", 0o644, bytes.NewReader(large)); err != nil {
		t.Fatal(err)
	}
	r.fails(node.Business, "pull", params{"from": "/sdcard/large"}, "max_size")
	r.fails(node.Business, "push", params{"file": "large", "to": there}, "max_size")
	r.fails(node.Business, "pull", params{"from": "/sdcard/absent"}, "absent")
	r.fails(node.Business, "push", params{"file": "absent", "to": there}, "no such file")
	r.fails(node.Business, "push", params{"file": "a.bin", "to": "/system/a"}, "/system/a")
	r.fails(node.Denied, "push", params{"file": "../a.bin", "to": there}, "leads out")
	r.fails(node.Denied, "push", params{"file": "dataflow.yml", "to": there}, "dataflow file")
	r.fails(node.Denied, "pull", params{"from": there, "name": "dataflow.yml"}, "dataflow file")
	r.fails(node.Denied, "pull", params{"from": there, "name": "skills"}, "dataflow file")
	r.fails(node.Invalid, "pull", params{"from": there, "name": "skills/a.yml"}, "plain name")
	r.fails(node.Invalid, "push", params{"file": "a.bin", "to": "/sdcard/"}, "to: ")
	entries, _ := os.ReadDir(dir)
	r.equal(len(entries), 5) // No failure has left a part of a file.
}

func TestInstallAndUninstall(t *testing.T) {
	t.Parallel()
	dir := folderOf(t, map[string][]byte{"new.apk": simphone.APK("org.example.new"), "other.apk": simphone.APK("com.other.app"), "text.apk": []byte("no zip")})
	for _, api := range []int{22, 34} {
		t.Run(fmt.Sprint("API ", api), func(t *testing.T) {
			t.Parallel()
			r := start(t, simphone.Options{API: api}, params{"folder": dir})
			for range 2 {
				r.equal(r.do("install", params{"file": "new.apk", "grant": true, "downgrade": true})["app"], "org.example.new")
			}
			r.equal(r.listed(params{"contains": "example"}), "org.example.new")
			r.fails(node.Business, "install", params{"file": "text.apk"}, "INSTALL_PARSE_FAILED_NOT_APK")
			r.equal(r.leftovers(), "")
			r.do("uninstall", params{"app": "org.example.new"})
			r.fails(node.Business, "uninstall", params{"app": "org.example.new"}, "not installed")
			r.fails(node.Business, "uninstall", params{"app": "sim.settings"}, "came with the phone")
			r.fails(node.Invalid, "uninstall", params{"app": "-k"}, "not the name of a package")

			r.instead(func(*simphone.Call, func() int) int { return 0 }, "pm", "install")
			r.fails(node.Unknown, "install", params{"file": "new.apk"}, "neither success nor failure")
		})
	}
	t.Run("with apps", func(t *testing.T) {
		t.Parallel()
		r := start(t, simphone.Options{}, params{"folder": dir, "apps": []string{"org.example.*"}})
		r.fails(node.Denied, "install", params{"file": "other.apk"}, "com.other.app is not among")
		r.fails(node.Denied, "install", params{"file": "text.apk"}, "cannot tell")
		r.equal(r.ran("pm", "install"), 0)
		r.do("install", params{"file": "new.apk"})
	})
}

func TestShell(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{}, params{})
	out := r.do("shell", params{"command": "cat; echo oops >&2; exit 3", "stdin": "in"})
	r.equal(fmt.Sprintf("%v %q %v %v", out["stdout"], out["stderr"], out["status"], out["truncated"]), `in "oops\n" 3 false`)
	out = r.do("shell", params{"command": "echo 0123456789", "max_bytes": 4})
	r.equal(fmt.Sprintf("%v %v", out["stdout"], out["truncated"]), "0123 true")
	r.fails(node.Invalid, "shell", params{"command": strings.Repeat("x", 70000)}, "limit")
}
