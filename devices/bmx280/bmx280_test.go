package bmx280

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"agentkit/devices/i2c/i2ctest"
)

const (
	// The data sheet's example: T 27504, 26435, -1000 and P 36477, -10685, 3024,
	// 2855, 140, -7, 15500, -14600, 6000, with raw 415148 and 519888. H1 is 75.
	trim = "88 > 706b 4367 18fc 7d8e 43d6 d00b 270b 8c00 f9ff 8c3c f8c6 7017 00 4b"
	data = "f7 > 655ac0 7eed00"
	// H2 to H6 are 362, 3, 313, 50 and 30.
	humidityTrim = "e1 > 6a01 03 13 29 03 1e"
	done         = "f3 > 00 6c"
)

var (
	convertBMP = []string{"f4 00", "f5 00", "f4 6d"}
	convertBME = []string{"f4 00", "f5 00", "f2 03", "f4 6d"}
)

// measure replays a script of transfers and lists of them.
func measure(t *testing.T, humidity bool, script ...any) (air Air, err error) {
	t.Helper()
	var transfers []string
	for _, part := range script {
		if list, ok := part.([]string); ok {
			transfers = append(transfers, list...)
		} else {
			transfers = append(transfers, part.(string))
		}
	}
	synctest.Test(t, func(t *testing.T) { air, err = Measure(i2ctest.Replay(t, transfers...), humidity) })
	return air, err
}

func twice(transfer string) []string { return []string{transfer, transfer} }

func TestTheDataSheetsExample(t *testing.T) {
	// A BME280 also serves as a BMP280.
	for _, id := range []string{"56", "58", "60"} {
		air, err := measure(t, false, "d0 > "+id, convertBMP, "f3 > 08 6d", done, twice(data), twice(trim))
		if err != nil || math.Abs(air.Celsius-25.08) > 0.005 || math.Abs(air.Pascals-100653.27) > 0.02 {
			t.Errorf("id %s: got %+v, %v", id, air, err)
		}
	}
}

// The wanted values are those of Bosch's fixed-point formula.
func TestHumidity(t *testing.T) {
	for _, c := range []struct {
		raw, trim string
		want      float64
	}{
		{"6d60", humidityTrim, 43.858},
		{"0100", humidityTrim, 0},
		{"fff0", humidityTrim, 100},
		{"2000", "e1 > 6a01 03 ff 6e fe ec", 45.395}, // H4 to H6 are -2, -26 and -20.
	} {
		air, err := measure(t, true, "d0 > 60", convertBME, done, twice(data+c.raw), twice(trim), twice(c.trim))
		if err != nil || math.Abs(air.Humidity-c.want) > 0.01 {
			t.Errorf("raw %s: got %+v, %v; want %v %%", c.raw, air, err, c.want)
		}
	}
}

func TestASampleThatOnlyLooksSkippedIsTakenAgain(t *testing.T) {
	air, err := measure(t, false, "d0 > 58", convertBMP, done, twice("f7 > 655ac0 800000"), convertBMP, done, twice(data), twice(trim))
	if err != nil || math.Abs(air.Celsius-25.08) > 0.005 {
		t.Errorf("got %+v, %v", air, err)
	}
}

func TestFalseReadingsAreErrors(t *testing.T) {
	thrice := func(answers ...string) []string { return slices.Repeat(slices.Concat(convertBME, answers), 3) }
	holds := func(data string) []string { return thrice(done, "f7 > "+data, "f7 > "+data) }
	sampled := slices.Concat(convertBME, []string{done}, twice(data+"6d60"))
	for _, c := range []struct {
		want   string
		script []any
	}{
		{"no chip answers", []any{"d0 > silent"}},
		{"use driver bmp280", []any{"d0 > 58"}},
		{"BME680", []any{"d0 > 61"}},
		{"its id is 0xff", []any{"d0 > ff"}},
		{"no chip answers", []any{"d0 > 60", "f4 00", "f5 00 > silent"}},
		{"power-on", []any{"d0 > 60", thrice("f3 > 00 00")}},
		{"power-on", []any{"d0 > 60", holds("800000 7eed00 6d60")}},
		{"power-on", []any{"d0 > 60", holds("655ac0 800000 6d60")}},
		{"power-on", []any{"d0 > 60", holds("655ac0 7eed00 8000")}},
		{"never finished", []any{"d0 > 60", convertBME, slices.Repeat([]string{"f3 > 08 6d"}, 3)}},
		{"noisy", []any{"d0 > 60", convertBME, done, data + "6d60", data + "6d61"}},
		{"all ones", []any{"d0 > 60", convertBME, done, twice("f7 > ffffff ffffff ffff")}},
		{"all zeros", []any{"d0 > 60", sampled, twice("88 > " + strings.Repeat("00", 26))}},
		{"noisy", []any{"d0 > 60", sampled, trim, strings.Replace(trim, "706b", "716b", 1)}},
		{"outside", []any{"d0 > 60", sampled, twice(strings.Replace(trim, "7d8e", "0000", 1)), twice(humidityTrim)}},
		{"outside", []any{"d0 > 60", convertBME, done, twice("f7 > 655ac0 f00000 6d60"), twice(trim), twice(humidityTrim)}},
	} {
		if air, err := measure(t, true, c.script...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v gave %+v, %v; want an error with %q", c.script, air, err, c.want)
		}
	}
}
