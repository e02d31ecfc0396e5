package x11

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOpenSaysWhyNot(t *testing.T) {
	for want, env := range map[error][]string{ErrNoDisplay: {"DISPLAY=", "WAYLAND_DISPLAY="}, ErrWayland: {"DISPLAY=", "WAYLAND_DISPLAY=wayland-0"}} {
		if _, err := Open(t.Context(), env); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", env, err, want)
		}
	}
	for _, display := range []string{"0", ":", ":x", ":0.", ":-1", "../x:0", ":99999999999999999999"} {
		if _, err := parseAddress(display); err == nil || !strings.Contains(err.Error(), "such as :0") {
			t.Errorf("%q: %v", display, err)
		}
	}
	for display, want := range map[string]address{":7": {"", 7, 0}, "unix:1.2": {"", 1, 2}, "localhost:10.0": {"localhost", 10, 0}} {
		if got, err := parseAddress(display); err != nil || got != want {
			t.Errorf("%q gives %+v, %v", display, got, err)
		}
	}
}

func entry(family uint16, fields ...string) []byte {
	packed := binary.BigEndian.AppendUint16(nil, family)
	for _, field := range fields {
		packed = append(binary.BigEndian.AppendUint16(packed, uint16(len(field))), field...)
	}
	return packed
}

func TestTheCookieIsFoundAmongOthers(t *testing.T) {
	const local, wild = 256, 0xffff
	others := rapid.SliceOf(rapid.SampledFrom([][]byte{
		entry(local, "there", "1", cookieName, "no"), entry(local, "here", "10", cookieName, "no"),
		entry(wild, "", "2", cookieName, "no"), entry(local, "here", "1", "XDM-AUTHORIZATION-1", "no"),
	}))
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringN(1, 16, -1).Draw(t, "secret")
		ours := rapid.SampledFrom([][]byte{entry(local, "here", "1", cookieName, secret), entry(wild, "", "", cookieName, secret)}).Draw(t, "ours")
		file := append(bytes.Join(others.Draw(t, "others"), nil), ours...)
		if got := findCookie(file, "here", "1"); string(got) != secret {
			t.Errorf("got %q", got)
		}
		if got := findCookie(file[:rapid.IntRange(0, len(file)-1).Draw(t, "cut")], "here", "1"); got != nil {
			t.Errorf("a file that is cut short gives %q", got)
		}
	})
}

func FuzzParsers(f *testing.F) {
	f.Add(entry(0xffff, "", "", cookieName, "secret"))
	f.Add(append(pack([15]byte{}, []byte{1, 0, 9, 0, 0, 1}, [19]byte{}), pack([8]byte{}, []byte{0, 0, 0, 0, 1, 1, 1, 0}, uint32('a'))...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cookie := findCookie(data, "here", "1"); !bytes.Contains(data, cookie) {
			t.Errorf("the cookie %q is not in the file", cookie)
		}
		if m, err := parseKeymap(data); err == nil {
			if s, found := m.find('a', keyboardState{}); found && len(m.keys[s.code].groups) == 0 {
				t.Errorf("key %d has no syms", s.code)
			}
		}
	})
}
