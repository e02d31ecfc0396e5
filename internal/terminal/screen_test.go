package terminal

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func keysOf(typed string) (all []Key) {
	keys := make(chan Key, len(typed))
	readKeys(iotest.OneByteReader(strings.NewReader(typed)), keys)
	for key := range keys {
		all = append(all, key)
	}
	return all
}

func TestKeys(t *testing.T) {
	for typed, want := range map[string][]Key{
		"q厨":                           {"q", "厨"},
		"\x1b[A\x1bOB\x1b[6~\x1b[1~":   {Up, Down, PageDown, Home},
		"\x1bq":                        {"q"},
		"\x1b\x1b[F":                   {End},
		"\x1b[1;5q\x1b[15~\x1b[200~j[": {"j", "["},
		"\x1b[1\x03":                   {Interrupt},
	} {
		if got := keysOf(typed); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}

func FuzzCtrlCWorksAfterAnyInput(f *testing.F) {
	for _, seed := range []string{"", "\x1b", "\x1b[", "\x1bO", "\x1b[111111111111111111111", "\xe5\x8e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if got := keysOf(typed + "\x03"); len(got) == 0 || got[len(got)-1] != Interrupt {
			t.Errorf("%q and Ctrl-C gave %q", typed, got)
		}
	})
}

func TestFitCountsColumns(t *testing.T) {
	for text, want := range map[string]string{
		"": "     ", "abcdefg": "abcde", "厨房灯": "厨房 ", "cafe\u0301": "cafe\u0301 ",
	} {
		if got := Fit(text, 5); got != want || Width(got) != 5 {
			t.Errorf("%q became %q, %d wide", text, got, Width(got))
		}
	}
}

func TestSkipCountsColumns(t *testing.T) {
	for text, want := range map[string]string{"ab": "", "abcde": "de", "厨房灯": " 灯"} {
		if got := Skip(text, 3); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
