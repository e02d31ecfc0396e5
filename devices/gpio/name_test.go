package gpio

import (
	"strings"
	"testing"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"17":             "GPIO17",
		"017":            "GPIO17",
		"gpio17":         "GPIO17",
		"GPIO17":         "GPIO17",
		"GPIO0":          "GPIO0",
		"gpiochip0:1":    "gpiochip0:1",
		"pinctrl-rp1:04": "pinctrl-rp1:4",
		"INT3450:00:07":  "INT3450:00:7",
		"PA.00":          "PA.00",
		"GPIO":           "GPIO",
		"GPIO1_A0":       "GPIO1_A0",
		"Header Pin 3":   "Header Pin 3",
	} {
		if got, err := Canonical(name); got != want || err != nil {
			t.Errorf("Canonical(%q) = %q, %v; want %q", name, got, err, want)
		}
		if again, err := Canonical(want); again != want || err != nil {
			t.Errorf("Canonical(%q) = %q, %v; want it unchanged", want, again, err)
		}
	}
}

func TestBadNamesAreRefusedWithAnExample(t *testing.T) {
	for _, name := range []string{
		"", "  ", ".", "..", "../GPIO17", "/dev/gpiochip0:1", `a\b`, "GPIO17\n", "a\x00", "\xff", strings.Repeat("x", 65),
	} {
		if got, err := Canonical(name); err == nil || !strings.Contains(err.Error(), "such as GPIO17") {
			t.Errorf("Canonical(%q) = %q, %v; want an error with an example", name, got, err)
		}
		if _, err := OpenOutput(Line{Name: name}, false); err == nil || !strings.Contains(err.Error(), "such as GPIO17") {
			t.Errorf("OpenOutput(%q): %v; want an error with an example", name, err)
		}
	}
}
