package templates

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCheckName(t *testing.T) {
	for name, want := range map[string]string{
		"lamp": "", "Soil_probe-2": "", "on": "",
		"": "as in soil-probe", "温度": "as in soil-probe", "..": "as in soil-probe",
		"my lamp": `"my-lamp"`, "3d": `"d"`, "lamp.py": `"lamp-py"`, "null": `"null-node"`, "True": `"True-node"`,
		"a/b": "path", "Timer": "reserved", strings.Repeat("a", 65): "the limit is 64",
	} {
		if err := CheckName(name); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func TestANameThatIsSuggestedIsWellFormed(t *testing.T) {
	suggestion := regexp.MustCompile(`call it "(.*)"`)
	rapid.Check(t, func(t *rapid.T) {
		err := CheckName(rapid.StringMatching(`[aZ9_. é-]{0,8}`).Draw(t, "name"))
		if err == nil {
			return
		}
		if match := suggestion.FindStringSubmatch(err.Error()); match != nil && CheckName(match[1]) != nil {
			t.Fatalf("%v, but then: %v", err, CheckName(match[1]))
		}
	})
}

func TestCheckoutAround(t *testing.T) {
	checkout := t.TempDir()
	inner := filepath.Join(checkout, "lamp")
	for dir, mod := range map[string]string{checkout: "module agentkit\r\n", inner: "module agentkit-lamp\n"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(mod), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// This is where a binary built with -trimpath says that it was compiled.
	const trimmed = "agentkit/templates"
	if got, err := checkoutAround(filepath.Join(checkout, "bin"), trimmed, t.TempDir()); got != checkout {
		t.Errorf("a program in bin found %q (%v)", got, err)
	}
	if got, err := checkoutAround(t.TempDir(), trimmed, inner); got != checkout {
		t.Errorf("a copy that is run in the checkout found %q (%v)", got, err)
	}
	if got, err := checkoutAround(t.TempDir(), trimmed, t.TempDir()); err == nil || !strings.Contains(err.Error(), "--checkout DIR") {
		t.Errorf("a copy elsewhere found %q (%v)", got, err)
	}
}
