// Package ocrtest is for tests that need the real Tesseract.
package ocrtest

import (
	"os"
	"testing"

	"agentkit/bridges/ocr"
)

// Need skips a test under -short, or where Tesseract cannot read English and Chinese.
// Under CI=true, that fails it.
func Need(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs Tesseract")
	}
	if err := ocr.Check(t.Context(), "eng", "chi_sim"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}
