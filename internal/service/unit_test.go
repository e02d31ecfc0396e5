//go:build linux

package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestNoTextAddsALineToTheUnit(t *testing.T) {
	plain, err := Unit{Program: "/bin/agentkit", File: "/f/flow.yml", User: DefaultUser}.Text()
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a \\\"'%$;#\n\r"))))
		unit := Unit{Program: "/" + word.Draw(t, "program"), File: "/" + word.Draw(t, "dir") + "/f", Flags: []string{"--x=" + word.Draw(t, "value")}, User: DefaultUser}
		text, err := unit.Text()
		if err == nil && (strings.Count(text, "\n") != strings.Count(plain, "\n") || strings.Contains(text, "\r") || strings.Contains(text, "\\\n")) {
			t.Fatalf("the unit is\n%s", text)
		}
	})
}

func TestTheUnitNamesOnlyGroupsThatExist(t *testing.T) {
	system := System(t.TempDir())
	write(t, system.Path("/etc/group"), "root:x:0:\ndialout:x:20:pi\ngpio:x:997:pi\ngpiod:x:998:\ni2c\nsudo:x:27:pi")
	if got := system.DeviceGroups(); !slices.Equal(got, []string{"gpio", "dialout"}) {
		t.Errorf("the groups are %v", got)
	}
}

func TestAnothersUnitIsLeftAlone(t *testing.T) {
	for _, theirs := range []string{"", "[Service]\nExecStart=/bin/true\n", strings.Replace(header, "1", "2", 1) + "\n"} {
		system := System(t.TempDir())
		write(t, system.Path(UnitFile), theirs)
		_, uninstallErr := system.Uninstall(t.Context())
		installErr := system.Install(t.Context(), header+"\n")
		if text, err := os.ReadFile(system.Path(UnitFile)); installErr == nil || uninstallErr == nil || err != nil || string(text) != theirs {
			t.Errorf("%q became %q (%v); install: %v; uninstall: %v", theirs, text, err, installErr, uninstallErr)
		}
	}
}

func TestVariablesAreReadAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, value := rapid.StringMatching(`[A-Z_]{1,8}`).Draw(t, "name"), rapid.StringMatching(`([a-z=#]+( [a-z]+)*)?`).Draw(t, "value")
		quote := rapid.SampledFrom([]string{"", `"`, "'"}).Draw(t, "quote")
		text := "# A=comment\n;B=too\n\n  " + name + " = " + quote + value + quote + " \r\nno variable"
		if got := variables(text); !slices.Equal(got, []string{name + "=" + value}) {
			t.Fatalf("%q gives %q", text, got)
		}
	})
}

func FuzzVariables(f *testing.F) {
	f.Add("A=\"\nB='x'\n=\n#C=\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for _, variable := range variables(text) {
			if strings.Index(variable, "=") < 1 || strings.Contains(variable, "\x00") {
				t.Errorf("no process can be given %q", variable)
			}
		}
	})
}
