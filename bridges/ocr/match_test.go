package ocr

import (
	"errors"
	"image"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// linesOf takes lines parted by "|", whose words may end in "@" and a confidence.
func linesOf(text string) (lines []Line) {
	for y, row := range strings.Split(text, "|") {
		var l Line
		for x, word := range strings.Fields(row) {
			word, given, _ := strings.Cut(word, "@")
			confidence, err := strconv.ParseFloat(given, 64)
			if err != nil {
				confidence = 95
			}
			l.Words = append(l.Words, Word{word, image.Rect(100*x, 20*y, 100*x+96, 20*y+10), confidence})
		}
		lines = append(lines, l)
	}
	return lines
}

func TestOne(t *testing.T) {
	const whole, part = false, true
	for _, c := range []struct {
		read, text string
		part       bool
		want       error
	}{
		{"Save as|Save|Saved", "save", whole, nil},
		{"Save as|Don't save", "Save", whole, ErrMissing},
		{"Saveas...", "Save as", whole, nil},
		{"+ Add|Next >", "Add", whole, nil},
		{"Don’t save", "don't  save", whole, nil},
		{"另存 为|保存", "另存为", whole, nil},
		{"Save@40", "Save", whole, ErrWeak},
		{"Sove@40", "Save", whole, ErrWeak},
		{"Q Search", "Search", whole, ErrWeak},
		{"Row l", "Row 1", whole, ErrWeak},
		{"Open Save Qu1t@20", "Save", whole, ErrWeak},
		{"Save|Save", "Save", whole, ErrAmbiguous},
		{"Save|Sove@40", "Save", whole, ErrAmbiguous},
		{"保存|保在@78", "保存", whole, ErrAmbiguous},
		{"Save|Cave|Help@30", "Save", whole, nil},
		{"-15|1.5|150", "15", whole, ErrMissing},
		{"- 15", "15", whole, ErrWeak},
		{"15@84", "15", whole, ErrWeak},
		{"Add to cart|Add_to cart", "Add to cart", whole, ErrAmbiguous},
		{"1 5", "15", whole, ErrWeak},
		{"Save", " ", whole, ErrMissing},

		{"Disconnected|dis-connected", "connected", part, ErrMissing},
		{"Status: connected.", "connected", part, nil},
		{"Total 59.50|Total 590|Total -59", "59", part, ErrMissing},
		{"状态 : 未 连接", "连接", part, ErrMissing},
		{"设备 已 连接 到 网络", "已连接", part, nil},
		{"on and on", "on", part, ErrAmbiguous},
		{"now connected|now conected@50", "connected", part, ErrAmbiguous},
	} {
		if m, err := One(linesOf(c.read), Query{c.text, c.part}); !errors.Is(err, c.want) {
			t.Errorf("%q in %q: got %+v, %v; want %v", c.text, c.read, m, err, c.want)
		}
	}
	menus := linesOf("File Edit|Edit")
	menus[0].Words[0].Box.Max.X -= 6
	if _, err := One(menus, Query{Text: "Edit"}); !errors.Is(err, ErrAmbiguous) {
		t.Errorf("after a wide gap: got %v", err)
	}
	if m, _ := One(linesOf("Help|Now click here please"), Query{"click here", part}); m.Box != image.Rect(100, 20, 296, 30) {
		t.Errorf("a part is at %v", m.Box)
	}
}

func TestAnotherLineNeverMakesAMatchSure(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1l.- 保未")), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		q := Query{text.Draw(t, "text"), rapid.Bool().Draw(t, "part")}
		line := func(name string) []Line {
			return linesOf(text.Draw(t, name) + rapid.SampledFrom([]string{"", "@80", "@20"}).Draw(t, "confidence"))
		}
		a, b := line("a"), line("b")
		_, alone := One(a, q)
		if m, err := One(append(a, b...), q); err == nil && alone != nil && !errors.Is(alone, ErrMissing) {
			t.Errorf("%v became %+v", alone, m)
		}
		if strings.TrimSpace(q.Text) != "" && len(Find(linesOf(q.Text), q)) == 0 {
			t.Errorf("%q is not found in itself", q.Text)
		}
	})
}
