package yamlfile

import (
	"errors"
	"testing"
)

func TestInsertBefore(t *testing.T) {
	for old, want := range map[string]string{
		"a:\n  - x\n  # On y\n  - b: ${NONE}\n": "a:\n  - x\n  - {n: 1}\n  # On y\n  - b: ${NONE}\n",
		"a:\r\n- x\r\n-\r\n  b: 1\r\n":          "a:\n- x\n- {n: 1}\n-\n  b: 1\n",
		"{a: [{b: 1}, {b: 2}]}":                 "{a: [{b: 1}, {n: 1}, {b: 2}]}\n",
		"a: &list\n- x\n- y\nb: *list":          "",
	} {
		got, err := Written(old).InsertBefore([]string{"a", "1"}, []string{"{n: 1}"})
		if want == "" && !errors.Is(err, ErrLayout) || want != "" && (err != nil || got.Text() != want) {
			t.Errorf("%q: got %v, %v", old, got, err)
		}
	}
}

// An edit checks its own result, so all that is left to go wrong is a panic.
func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"a:\n  b: {c: 'x''}', d: \"\\\"}\"} # }\n", "a: {b: {c: 1, # }\n  d: 2}}", "x: &x 1\na: {b: *x}", "a:\n  b:\n    c: 1\n", "a:\n  b:", "a: [1]", "a: {b: {c: \"\\",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		if d := Written(text); d != nil {
			_, _ = d.Replace([]string{"a", "b"}, "{n: 1}", []string{"n: 1"})
			_, _ = d.InsertBefore([]string{"a", "0"}, []string{"{n: 1}"})
		}
	})
}
