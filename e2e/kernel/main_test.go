package kernel

import (
	"flag"
	"os"
	"testing"
)

// TestMain runs more guests than a small machine has cores, since a guest mostly
// waits, and its clock does not run on while the host keeps it from working.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	if flag.Parse(); *withSystemd || *withCamera {
		patience *= 10 // one step unpacks a package, or outlasts a watchdog
	}
	os.Exit(m.Run())
}
