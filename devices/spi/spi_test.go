package spi_test

import (
	"bytes"
	"testing"

	"agentkit/devices/spi"
	"agentkit/devices/spi/spitest"
)

func TestExchangePadsAndNeverCuts(t *testing.T) {
	chip := spitest.Replay(t, "9f000000 > ffef4018", "018000 > 0003ff", "05 > silent")
	if got, err := spi.Exchange(chip, []byte{0x9f}, 4); err != nil || !bytes.Equal(got, []byte{0xff, 0xef, 0x40, 0x18}) {
		t.Errorf("got % x, %v", got, err)
	}
	if got, err := spi.Exchange(chip, []byte{1, 0x80, 0}, 1); err != nil || !bytes.Equal(got, []byte{0, 3, 0xff}) {
		t.Errorf("got % x, %v", got, err)
	}
	if got, err := spi.Exchange(chip, []byte{5}, 0); err == nil || got != nil {
		t.Errorf("got % x, %v", got, err)
	}
}

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"0.1": "0.1", "spidev0.1": "0.1", "/dev/spidev10.00": "10.0", "1.10": "1.10",
		"": "", "0": "", "0.1.2": "", "-1.0": "", "../0.0": "", "/dev/null": "",
	} {
		if got, err := spi.Canonical(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q, %v; want %q", name, got, err, want)
		}
	}
}
