package i2c

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{`118`, `"118"`, `"0x76"`, `"0X76"`} {
		var a Address
		if err := json.Unmarshal([]byte(text), &a); err != nil || a != 0x76 {
			t.Errorf("%s is %s, %v", text, a, err)
		}
	}
	for text, want := range map[string]string{
		`"0xec"`: "write 0x76", `0`: "reserved", `7`: "reserved", `255`: "reserved",
		`256`: "not an I2C address", `-1`: "not an I2C address", `"3c"`: "not an I2C address", `""`: "not an I2C address",
	} {
		if err := json.Unmarshal([]byte(text), new(Address)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", text, err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("0x76")
	f.Add("8")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAddress(text)
		if err != nil {
			return
		}
		if again, err := ParseAddress(a.String()); again != a || err != nil || a < firstAddress || a > lastAddress {
			t.Errorf("%q is %s, which reads as %s, %v", text, a, again, err)
		}
	})
}
