package ocr

import (
	"fmt"
	"image"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestWordsComeBackFromATable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, want := []string{tsvHeader}, make([][]Word, 3)
		for page := range want {
			rows = append(rows, fmt.Sprintf("1\t%d\t0\t0\t0\t0\t0\t0\t99\t48\t-1\t", page+1))
			for _, text := range rapid.SliceOf(rapid.StringMatching(`[a-z"\\'保]{1,5}`)).Draw(t, "words") {
				n := rapid.SliceOfN(rapid.IntRange(1, 100), 5, 5).Draw(t, "numbers")
				rows = append(rows, fmt.Sprintf("5\t%d\t1\t1\t1\t1\t%d\t%d\t%d\t%d\t%f\t%s", page+1, n[0], n[1], n[2], n[3], float64(n[4]), text))
				want[page] = append(want[page], Word{text, image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3]), float64(n[4])})
			}
		}
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		if got, err := parseTSV([]byte(strings.Join(rows, end)+end), len(want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func FuzzTSV(f *testing.F) {
	for _, row := range []string{"5\t1\t1\t1\t1\t1\t0\t0\t9\t9\t96.5\tOK", "5\t3\t1\t1\t1\t1\t0\t0\t9\t9\t9\tOK", "5\t1\t1\t1\t1\t1\t0\t0\t9\t9\tNaN\t\xff", "5\t1"} {
		f.Add([]byte(tsvHeader + "\n" + row))
	}
	f.Fuzz(func(t *testing.T, table []byte) {
		pages, _ := parseTSV(table, 2)
		for _, words := range pages {
			for _, w := range words {
				if w.Text == "" || !utf8.ValidString(w.Text) || w.Box.Empty() || !(0 <= w.Confidence && w.Confidence <= 100) {
					t.Errorf("got %+v", w)
				}
			}
		}
	})
}
