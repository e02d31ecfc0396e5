package main

import (
	"cmp"
	"strings"
	"testing"
)

func TestOnlyANamedHostLeavesLoopback(t *testing.T) {
	for text, want := range map[string]string{
		"9100": "127.0.0.1:9100", ":9100": "127.0.0.1:9100", "0.0.0.0:9100": "0.0.0.0:9100", "[::1]:80": "[::1]:80",
		"": "", "pi": "", "pi:": "", "70000": "", "-1": "", "dataflow.yml": "", "http://pi:80": "",
	} {
		var flag addressFlag
		if err := flag.Set(text); flag.address != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v", text, flag.address, err)
		}
	}
}

func TestAnAddressFlagTakesAnAddressButNoFile(t *testing.T) {
	for given, want := range map[string]string{
		"run --metrics 9100 a.yml": "run --metrics=9100 a.yml", "daemon --metrics 0.0.0.0:80": "daemon --metrics=0.0.0.0:80",
		"run --serve 80 --metrics 81": "run --serve=80 --metrics=81", "run --serve --metrics 81": "run --serve --metrics=81",
		"run --metrics a.yml": "", "run --metrics": "", "run --metrics --listen=:80": "", "run -- --metrics 9100": "",
	} {
		if got := strings.Join(joinAddresses(strings.Fields(given)), " "); got != cmp.Or(want, given) {
			t.Errorf("%q became %q", given, got)
		}
	}
}
