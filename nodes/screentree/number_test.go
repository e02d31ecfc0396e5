package screentree

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5 °C": 1234.5, "−3": -3, "42%": 42, "-$5": -5, "$-5": -5, "+7": 7, ".5": 0.5, "-.5": -0.5, "007": 7,
		"Load: -0.25": -0.25, "It is 5.": 5, "温度-25度": -25, "¥1,000,000": 1e6, "12 m²": 12, "300 K": 300, "5km": 5, "8MB": 8,
		"Total\n$12.00": 12,
	} {
		if got, err := parseNumber(text); err != nil || got != want {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "n/a", "NaN", "1,5", "0,123", "1.234,5", "12,34,567", "1 234", "3 of 7", "12:30", "1.2.3", "1e3", "2026-01-02", "<5", ">= 5",
		"(5)", "($5)", "5-", "99+", "- 3", "--3", "A-3", "CO2", "No.5", ",5", "1.2k", "3万", "2 million", "10²", "1½", "５", "±2", "< -5",
		strings.Repeat("9", maxNumberText+1),
	} {
		if got, err := parseNumber(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestAWrittenNumberIsReadBackAndTwoAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := float64(rapid.Int64Range(-1e12, 1e12).Draw(t, "hundredths")) / 100
		digits := strconv.FormatFloat(math.Abs(want), 'f', 2, 64)
		grouped := rapid.Bool().Draw(t, "grouped")
		for at := len(digits) - 6; at > 0 && grouped; at -= 3 {
			digits = digits[:at] + "," + digits[at:]
		}
		if want < 0 {
			digits = rapid.SampledFrom([]string{"-", "−"}).Draw(t, "minus") + digits
		}
		text := rapid.SampledFrom([]string{"", "Now: ", "€"}).Draw(t, "label") + digits + rapid.SampledFrom([]string{"", "%", " °C"}).Draw(t, "unit")
		if got, err := parseNumber(text); err != nil || got != want {
			t.Fatalf("%q gives %v, %v", text, got, err)
		}
		if got, err := parseNumber(text + " " + text); err == nil {
			t.Fatalf("%q twice gives %v", text, got)
		}
	})
}

func FuzzNumber(f *testing.F) {
	f.Add("-$1,234.5 m²")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseNumber(text)
		if err == nil && (math.IsNaN(got) || math.IsInf(got, 0) || got < 0 && !strings.ContainsAny(text, "-−–－")) {
			t.Fatalf("%q gives %v", text, got)
		}
	})
}
