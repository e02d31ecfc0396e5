package main

import "testing"

func TestAnAddressGetsItsPort(t *testing.T) {
	for address, want := range map[string]string{
		"phone": "phone:5555", "192.0.2.1:41235": "192.0.2.1:41235",
		"2001:db8::1": "[2001:db8::1]:5555", "[2001:db8::1]": "[2001:db8::1]:5555", "[2001:db8::1]:7": "[2001:db8::1]:7",
		"": "", ":5555": "", "phone:": "", "phone:0": "", "phone:65536": "", "my phone": "", "192.0.2.1/24": "", "192,0,2,1:5555": "",
	} {
		if got, err := serialAt(address); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("%q: got %q, %v", address, got, err)
		}
	}
}
