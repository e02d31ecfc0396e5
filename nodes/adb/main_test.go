package adb_test

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if socket := os.Getenv(standInVar); socket != "" {
		os.Exit(standIn(socket))
	}
	// This is above the core count of a small machine, since a test mostly waits for a screen to settle.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
