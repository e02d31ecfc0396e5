package secret

import "testing"

func TestAPlaceIsAHostOrAWholePackage(t *testing.T) {
	for place, want := range map[string]bool{
		"example.com": true, "*.example.com": true, "app:8080": true, "app:com.example.Mail_2": true,
		"app:/usr/bin/keepassxc": true, "app:/opt/My Mail/mail": true, "app:/": false, "app:/usr/bin/": false, "app:/usr/bin/*": false, "app:bin/mail": false,
		"": false, "*": false, "https://example.com": false,
		"app:": false, "app:*": false, "app:com.example.*": false, "app:com..mail": false, "app:com.example/.Main": false,
	} {
		if IsPlace(place) != want {
			t.Errorf("%q: got %t", place, !want)
		}
	}
}
