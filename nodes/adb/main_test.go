package adb_test

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if socket := os.Getenv(standInVar); socket != "" {
		os.Exit(standIn(socket))
	}
	os.Exit(m.Run())
}
