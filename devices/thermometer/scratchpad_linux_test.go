package thermometer

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the properties' seed. -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1820"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const roomTemperature = "72 01 4b 46 7f ff 0e 10 57" // 23.125 C

// w1Slave is the kernel's text for a dump. It always claims a good CRC and a
// temperature, neither of which may be believed.
func w1Slave(dump string) string {
	return dump + " : crc=57 YES\n" + roomTemperature + " t=23125"
}

// sealed is the dump of eight bytes and their CRC.
func sealed(data ...byte) string {
	return fmt.Sprintf("% x %02x", data, crc8(data))
}

// converted is the dump that a genuine sensor holds after measuring.
func converted(raw int16, config byte) string {
	return sealed(byte(raw), byte(raw>>8), 0x4b, 0x46, config, 0xff, 0x10-byte(raw&0xf), 0x10)
}

func temperature(text string) (float64, error) {
	pad, err := parseScratchpad(text)
	if err != nil {
		return 0, err
	}
	return pad.celsius()
}

func TestTrueReadings(t *testing.T) {
	for dump, want := range map[string]float64{
		roomTemperature:              23.125,
		"5e ff 4b 46 7f ff 02 10 b6": -10.125,
		converted(0x0550, 0x7f):      85,
		converted(0, 0x7f):           0,
		converted(-1, 0x7f):          -0.0625,
		converted(0x07d0, 0x7f):      125,
		converted(-55*16, 0x7f):      -55,
		converted(0x0197, 0x1f):      25,        // 9 bits: the lowest three are undefined
		converted(0x0197, 0x5f):      25.375,    // 11 bits
		converted(0x0190, 0xff):      25.046875, // 14 bits
	} {
		if got, err := temperature(w1Slave(dump)); got != want || err != nil {
			t.Errorf("%s = %v, %v; want %v", dump, got, err, want)
		}
	}
}

func falseReadings() map[string]string {
	return map[string]string{
		"":                                    "no valid answer",
		w1Slave("50 05 4b 46 7f ff 0c 10 1c"): "power-on",
		w1Slave("00 00 00 00 00 00 00 00 00"): "all zeros",
		w1Slave("ff ff ff ff ff ff ff ff ff"): "disconnected",
		w1Slave("73 01 4b 46 7f ff 0e 10 57"): "bad CRC",
		w1Slave(converted(0x07ff, 0x7f)):      "too little power",
		w1Slave(converted(0x07d1, 0x7f)):      "out of range",
		w1Slave(converted(-55*16-1, 0x7f)):    "out of range",
		w1Slave("72 01 4b"):                   "not a scratchpad",
		w1Slave(roomTemperature + " 00"):      "not a scratchpad",
		roomTemperature:                       "not a scratchpad",
		"23125":                               "not a scratchpad",
	}
}

func TestFalseReadingsNameTheirCause(t *testing.T) {
	for text, want := range falseReadings() {
		if got, err := temperature(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q = %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func drawRaw(t *rapid.T) int16 {
	return rapid.Int16Range(coldestDS18B20*16, hottestDS18B20*16).Draw(t, "raw")
}

func TestEveryConversionIsReadToItsResolution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw, extraBits := drawRaw(t), rapid.ByteRange(0, 3).Draw(t, "bits above 9")
		step := 0.5 / float64(int(1)<<extraBits)
		want := math.Floor(float64(raw)/16/step) * step
		if got, err := temperature(w1Slave(converted(raw, extraBits<<5|0x1f))); got != want || err != nil {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestNoCorruptedByteGivesATemperature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pad, err := parseScratchpad(w1Slave(converted(drawRaw(t), 0x7f)))
		if err != nil {
			t.Fatal(err)
		}
		pad[rapid.IntRange(0, crcByte).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "flips")
		if got, err := pad.celsius(); err == nil {
			t.Fatalf("% x gave %v", pad[:], got)
		}
	})
}

func FuzzScratchpad(f *testing.F) {
	f.Add(w1Slave(roomTemperature))
	for text := range falseReadings() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		pad, err := parseScratchpad(text)
		if err != nil {
			return
		}
		celsius, err := pad.celsius()
		if err == nil && (crc8(pad[:]) != 0 || celsius < coldestDS18B20 || celsius > hottestDS18B20) {
			t.Errorf("%q was taken as %v C", text, celsius)
		}
	})
}
