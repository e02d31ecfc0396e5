package ocr

import (
	"image"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// sure is the least confidence at which a word is taken to be what was read.
	sure = 70
	// beyondDoubt is the least at which it is taken not to be a word that differs by a letter.
	beyondDoubt = 85
)

// letter is one character of a line, in the form in which texts are compared.
type letter struct {
	r rune
	// spaced is set if a space came before it.
	spaced     bool
	box        image.Rectangle
	confidence float64
}

type spelling []letter

func spell(l Line) (s spelling) {
	for _, w := range l.Words {
		runes, spaced := []rune(norm.NFKC.String(w.Text)), true
		for i, r := range runes {
			if unicode.IsSpace(r) {
				spaced = true
			} else if !unicode.In(r, unicode.Cf, unicode.Cc) {
				box := w.Box
				box.Min.X += w.Box.Dx() * i / len(runes)
				box.Max.X = max(w.Box.Min.X+w.Box.Dx()*(i+1)/len(runes), box.Min.X+1)
				s, spaced = append(s, letter{plain(r), spaced, box, w.Confidence}), false
			}
		}
	}
	return s
}

func plain(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	case '–', '—', '−':
		return '-'
	case '。':
		return '.'
	}
	return unicode.ToLower(r)
}

func isWordy(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }

// trimmed leaves out the dots of "Open..." and the colon of "Name:".
func (s spelling) trimmed() spelling {
	rest := s
	for len(rest) > 0 && strings.ContainsRune(".:", rest[len(rest)-1].r) {
		rest = rest[:len(rest)-1]
	}
	if len(rest) == 0 {
		return s
	}
	return rest
}

// parts reports whether a word ends before s[i]. Chinese may part anywhere, but not
// after a negation. A sign, a decimal point, a hyphen or an apostrophe binds.
func (s spelling) parts(i int) bool {
	if i == 0 || i == len(s) {
		return true
	}
	before, after := s[i-1].r, s[i].r
	binds := func(i int) bool {
		return i+1 < len(s) && !s[i+1].spaced && isWordy(s[i+1].r) &&
			(strings.ContainsRune("-'_", s[i].r) || strings.ContainsRune(".,:", s[i].r) && unicode.IsDigit(s[i+1].r))
	}
	switch {
	case isHan(before) || isHan(after):
		return !isHan(after) || !strings.ContainsRune("不未无没非勿", before)
	case s[i].spaced:
		return true
	}
	joined := isWordy(before) && (isWordy(after) || binds(i)) || binds(i-1)
	return !joined
}

// gapes reports whether more than a usual space comes before s[i].
func (s spelling) gapes(i int) bool {
	return i == 0 || i == len(s) || s[i].spaced && 5*(s[i].box.Min.X-s[i-1].box.Max.X) >= 4*s[i].box.Dy()
}

// same ignores spaces, which Tesseract adds and drops, except between digits.
func (s spelling) same(t spelling) bool {
	if !slices.EqualFunc(s, t, func(a, b letter) bool { return a.r == b.r }) {
		return false
	}
	for i := 1; i < len(s); i++ {
		if s[i].spaced != t[i].spaced && unicode.IsDigit(s[i].r) && unicode.IsDigit(s[i-1].r) {
			return false
		}
	}
	return true
}

func (s spelling) confidence() float64 {
	least := 100.0
	for _, c := range s {
		least = min(least, c.confidence)
	}
	return least
}

// near reports whether s may be a misreading of want. It is an edit distance in which
// characters that look the same are free, and a change costs more the surer Tesseract was.
func (s spelling) near(want spelling) bool {
	const cheap, dear, never = 2, 5, 1 << 20
	price := func(c letter) int {
		switch {
		case c.confidence < sure:
			return cheap
		case c.confidence < beyondDoubt && isHan(c.r):
			return cheap + 1
		case c.confidence < beyondDoubt:
			return dear
		}
		return never
	}
	allowed := len(want) + 1
	if len(s) > 2*len(want) || len(s) < len(want)/2 || len(s) == 0 {
		return false
	}
	costs := make([]int, len(want)+1) // one row of the table at a time
	for j := range costs {
		costs[j] = min(min(j, 1000)*price(s[0]), never)
	}
	for _, c := range s {
		change, diagonal := price(c), costs[0]
		costs[0] = min(costs[0]+change, never)
		for j, w := range want {
			if outline(c.r) != outline(w.r) {
				diagonal += change
			}
			diagonal, costs[j+1] = costs[j+1], min(diagonal, costs[j]+change, costs[j+1]+change, never)
		}
	}
	// Any one character is a change away from any other.
	return costs[len(want)] <= allowed && (len(want) > 1 || slices.ContainsFunc(s, func(c letter) bool { return outline(c.r) == outline(want[0].r) }))
}

// outline returns one character for all that many fonts draw alike.
func outline(r rune) rune {
	switch r {
	case 'i', '1', '|', '!':
		return 'l'
	case '0':
		return 'o'
	case '入':
		return '人'
	case '己':
		return '已'
	case '末':
		return '未'
	}
	return r
}

// withoutSigns leaves out a sign that stands apart at either end, as in "+ Add" or "Next >", unless it is by a number.
func (s spelling) withoutSigns() spelling {
	if len(s) > 1 && !isWordy(s[0].r) && s[1].spaced && unicode.IsLetter(s[1].r) {
		s = s[1:]
	}
	if last := len(s) - 1; last > 0 && !isWordy(s[last].r) && s[last].spaced && unicode.IsLetter(s[last-1].r) {
		s = s[:last]
	}
	return s
}

// withoutIcons leaves out the first word or the last, if that may be an icon.
func (s spelling) withoutIcons(first, last bool) (spelling, bool) {
	iconic := func(word spelling) bool {
		return len(word) <= 3 && (word.confidence() < beyondDoubt || len(word) == 1 && (!isHan(word[0].r) || word[0].r == '十') && !unicode.IsDigit(word[0].r))
	}
	if first {
		end := 1
		for end < len(s) && !s[end].spaced {
			end++
		}
		if end >= len(s) || !iconic(s[:end]) {
			return nil, false
		}
		s = s[end:]
	}
	if last {
		start := len(s) - 1
		for start > 0 && !s[start].spaced {
			start--
		}
		if start <= 0 || !iconic(s[start:]) {
			return nil, false
		}
		s = s[:start]
	}
	return s, true
}
