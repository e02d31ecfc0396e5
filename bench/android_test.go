package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/bridges/android/adb"
)

// measureAndroidBriefly shares the lab of TestEveryPartMeasures, which takes a build to make.
func measureAndroidBriefly(t *testing.T, l *lab) {
	if _, err := adb.FindProgram(""); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	l.taps, l.dumps = 2, t.TempDir()
	if _, err := measureAndroid(t.Context(), l); err == nil || !strings.Contains(err.Error(), "no file") {
		t.Errorf("an empty folder gave %v", err)
	}
	const dump = `<hierarchy><node class="android.widget.TextView" text="Hello" enabled="true" bounds="[0,0][99,99]"/></hierarchy>`
	if err := os.WriteFile(filepath.Join(l.dumps, "small.xml"), []byte(dump), 0o600); err != nil {
		t.Fatal(err)
	}
	rows, err := measureAndroid(t.Context(), l)
	if table := markdown(rows); err != nil || len(rows) != 4 || strings.Contains(table, "NaN") {
		t.Errorf("%v\n%s", err, table)
	}
}
