package broker

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// guarded returns what a guard passes of text that arrives in pieces of a size.
func guarded(text []byte, size int) (out []byte, err error) {
	g := guard{name: "pi", hears: []string{"a.*", "b"}}
	for ; len(text) > 0 && err == nil; text = text[min(size, len(text)):] {
		out, err = g.pass(out, text[:min(size, len(text))])
	}
	return out, err
}

func TestAGuardPassesTheSameHoweverTheBytesArrive(t *testing.T) {
	units := [][2]string{
		{"PING\r\n", "PING\r\n"}, {"LS+ a.x\r\n", "LS+ a.x\r\n"}, {"LS-\tb\n", "LS- b\r\n"}, {"LS+ a.>\r\n", ""}, {"LS+ b queue 1\r\n", ""}, {"ls+ >\r\n", ""},
		{"LMSG c 7\r\nLS+ >\r\n\r\n", "LMSG c 7\r\nLS+ >\r\n\r\n"}, {"LMSG c reply 6\r\nPING\r\n\r\n", ""}, {"INFO {}\r\n", ""}, {"\r\n", ""},
	}
	rapid.Check(t, func(t *rapid.T) {
		said, want := `CONNECT {"hub":true}`+"\r\nCONNECT {}\r\n", `CONNECT {"name":"pi"}`+"\r\n"
		for _, unit := range rapid.SliceOf(rapid.SampledFrom(units)).Draw(t, "units") {
			said, want = said+unit[0], want+unit[1]
		}
		if got, err := guarded([]byte(said), rapid.IntRange(1, 100).Draw(t, "size")); err != nil || string(got) != want {
			t.Fatalf("got %q, %v, and not %q", got, err, want)
		}
	})
	for _, said := range []string{strings.Repeat("a", maxLeafLine+1), "LMSG a 1048577\r\n", "LMSG a -1\r\n", "LMSG\r\n"} {
		if _, err := guarded([]byte(said), 100); err == nil {
			t.Errorf("%.20q did not end the link", said)
		}
	}
}

func FuzzGuard(f *testing.F) {
	f.Add([]byte("CONNECT {}\r\nLS+ a.b\r\nLS+ >\r\nLMSG a 2\r\nhi\r\nPING\r\n"))
	plain := regexp.MustCompile(`^(CONNECT {"name":"pi"}\r\n|P[IO]NG\r\n|LS[+-] (b|a\.[^.\s]+)\r\n)*(LMSG \S+ \d+\r\n|$)`)
	f.Fuzz(func(t *testing.T, said []byte) {
		whole, _ := guarded(said, len(said))
		if single, _ := guarded(said, 1); !bytes.Equal(whole, single) || !plain.Match(whole) {
			t.Errorf("it passed %q at once, and %q by single bytes", whole, single)
		}
	})
}
