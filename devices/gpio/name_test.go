package gpio

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"17":             "GPIO17",
		"017":            "GPIO17",
		"gpio17":         "GPIO17",
		"GPIO17":         "GPIO17",
		"pin 11":         "pin 11",
		"PIN  011":       "pin 11",
		"PIN11":          "PIN11",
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

func TestPinsThatAreNoLines(t *testing.T) {
	for name, want := range map[string]string{
		"pin 17": "3.3 V", "pin 4": "5 V", "Pin 6": "ground", "pin 0": "pins 1 to 40", "pin 41": "pins 1 to 40",
	} {
		if got, err := OnPi(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("OnPi(%q) = %q, %v; want an error with %q", name, got, err, want)
		}
	}
}

// checkName holds for any text: a canonical name is stable, and is the same line on a Pi.
func checkName(name string, fail func(string, ...any)) {
	canonical, err := Canonical(name)
	if err != nil {
		return
	}
	if again, err := Canonical(canonical); again != canonical || err != nil {
		fail("%q gives %q, and then %q, %v", name, canonical, again, err)
	}
	onPi, err := OnPi(name)
	if _, certain := (Wiring{}).Same(canonical, onPi); err != nil || onPi != canonical && !certain {
		fail("%q is %q on a Pi (%v), which is another line", name, onPi, err)
	}
}

func TestAnyName(t *testing.T) {
	names := rapid.StringMatching(`(?i:pin|gpio|gpiochip0|)[ :]{0,2}[0-9]{0,2}.?`)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) { checkName(names.Draw(t, "name"), t.Fatalf) })
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"pin 11", "gpio17", "a:1:02"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) { checkName(name, t.Fatalf) })
}

func TestAPastedPinIsAPin(t *testing.T) {
	if got, err := Canonical("pin\u00a011"); got != "pin 11" {
		t.Errorf("got %q, %v", got, err)
	}
}
