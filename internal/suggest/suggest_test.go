package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for _, tc := range []struct{ word, known, want string }{
		{"stat", "set state", ` (did you mean "state"?)`},
		{"ste", "set state", ` (did you mean "set"?)`},
		{"LED", "log led", ` (did you mean "led"?)`},
		{"queue-size", "source queue_size", ` (did you mean "queue_size"?)`},
		{"temp", "led temperature", ` (did you mean "temperature"?)`},
		{"温渡", "温度 风扇", ` (did you mean "温度"?)`},
		{"max", "max_restarts max_log_size", ` (choose from max_restarts, max_log_size)`},
		{"x", "a b", ` (choose from a, b)`},
		{"", "a b", ` (choose from a, b)`},
		{"other", "a b c d e f g h i j k l m n", ` (choose from a, b, c, d, e, f, g, h, i, j, k, l and 2 more)`},
		{strings.Repeat("a", 1000), "a", ` (choose from a)`},
		{"word", "", ""},
	} {
		if got := Hint(tc.word, strings.Fields(tc.known)); got != tc.want {
			t.Errorf("Hint(%.20q, %q) = %q, want %q", tc.word, tc.known, got, tc.want)
		}
	}
}
