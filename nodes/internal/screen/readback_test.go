package screen

import (
	"testing"

	"agentkit/bridges/uitree"
)

func TestAReadBackAllowsForAMaskAndNoMore(t *testing.T) {
	for _, c := range []struct {
		role       uitree.Role
		want, held string
		same       bool
	}{
		{"textInput", "5551234567", "(555) 123-4567", true},
		{"textInput", "1234", "$1,234.00", true},
		{"textInput", "ab12", "AB-12", true},
		{"numberInput", "0.50", "0.5", true},
		{"textInput", "-12.5", "125", false},
		{"textInput", "1250", "12.50", false},
		{"textInput", "12,50", "1250", false},
		{"textInput", "a.b+c@d.com", "abc@dcom", false},
		{"textInput", "007", "7", false},
		{"textInput", "12345678901234567891", "12345678901234567890", false},
		{"textInput", "hot 🔥", "hot ", false},
		{"multilineTextInput", "Two\nlines", "Two\n\nlines\n", true},
		{"multilineTextInput", "Two\nlines", "Twolines\n", false},
		{"passwordInput", "a-b", "ab", false},
	} {
		if got := sameContent(&uitree.Node{Role: c.role}, c.held, c.want); got != c.same {
			t.Errorf("%q held as %q in a %s: got %v", c.want, c.held, c.role, got)
		}
	}
}
