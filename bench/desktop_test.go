package main

import (
	"strings"
	"testing"

	"agentkit/bridges/desktop/desktoptest"
)

// measureDesktopBriefly shares the lab of TestEveryPartMeasures. The part fails unless both sides reach the same objects.
func measureDesktopBriefly(t *testing.T, l *lab) {
	desktoptest.Need(t, widgetFactory, "/usr/lib/python3/dist-packages/pyatspi")
	l.snapshots = 1
	rows, err := measureDesktop(t.Context(), l)
	if table := markdown(rows); err != nil || len(rows) != 6 || strings.Contains(table, "NaN") {
		t.Errorf("%v\n%s", err, table)
	}
}
