package charset

import "testing"

func TestDecode(t *testing.T) {
	for _, c := range [][3]string{
		{"café", "", "café"},
		{"caf\xe9 €", "utf-8", "café €"},
		{"\x93a\x94", "ISO-8859-1", "“a”"},
		{"\xd6\xd0\xce\xc4", "gb2312", "中文"},
		{"\xef\xbb\xbfé", "latin1", "é"},
		{"\xff\xfe\xe9\x00", "", "é"},
		{"\xfe\xff\x00\xe9", "utf-8", "é"},
		{"é", "no such thing", "é"},
	} {
		if got := Decode([]byte(c[0]), c[1]); got != c[2] {
			t.Errorf("%q as %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
