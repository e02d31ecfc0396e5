package ocr

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxRows and maxStripBytes bound the time and the memory that one picture takes.
	maxRows       = 2000
	maxStripBytes = 64 << 20
	// The heights, in pixels, at which Tesseract is shown a row of text.
	firstHeight  = 36
	secondHeight = 24
)

// Read returns the lines of text in an image, in reading order, and then some weak ones
// that are another way to read the same places.
func Read(ctx context.Context, img image.Image, o Options) ([]Line, error) {
	rgba, ok := img.(*image.RGBA)
	if !ok {
		rgba = image.NewRGBA(img.Bounds())
		draw.Draw(rgba, rgba.Rect, img, rgba.Rect.Min, draw.Src)
	}
	labels, rivals, err := labelsIn(rgba)
	if err != nil {
		return nil, err
	}
	rows := slices.Concat(labels...)
	if len(rows) > maxRows {
		return nil, errBusy
	}
	words, err := readRows(ctx, rgba, rows, firstHeight, o.Languages)
	var hints []Line
	if err == nil {
		hints, err = readAgain(ctx, rgba, rows, rivals, words, o.Languages)
	}
	if err != nil {
		return nil, err
	}
	var lines []Line
	for _, l := range labels {
		if line := (Line{slices.Concat(words[:len(l)]...)}); len(line.Words) > 0 {
			lines = append(lines, line)
		}
		words = words[len(l):]
	}
	return append(lines, hints...), nil
}

// readRows returns the words of each row, which Tesseract sees at a height.
func readRows(ctx context.Context, img *image.RGBA, rows []image.Rectangle, height int, languages []string) ([][]Word, error) {
	var strips []strip
	size := 0
	for _, row := range rows {
		s := stripOf(img, row, height)
		if size += len(s.Pix); size > maxStripBytes {
			return nil, errBusy
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		strips = append(strips, s)
	}
	words, err := recognize(ctx, strips, languages)
	for i, row := range words {
		for j := range row {
			row[j].Box = strips[i].place(row[j].Box)
		}
		// Chinese has wide gaps only at its punctuation, so others are between buttons that touch.
		text := Line{row}.Text()
		joined := strings.ContainsFunc(text, isHan) && !strings.ContainsFunc(text, unicode.IsPunct) && strips[i].gapes()
		if joined || !(Line{row}).fills(rows[i]) {
			doubt(row, sure)
		}
	}
	return words, err
}

// fills reports whether the words account for a row. Tesseract can pass over a
// part of one, such as the 未 of 未连接, and be sure of the rest.
func (l Line) fills(row image.Rectangle) bool {
	if text := l.Text(); strings.TrimFunc(text, isHan) == "" {
		return 100*row.Dx() <= (110*utf8.RuneCountInString(text)+45)*row.Dy()
	}
	box := l.Box()
	return max(box.Min.X-row.Min.X, row.Max.X-box.Max.X) < row.Dy()
}

// doubt puts the confidence of words below a level.
func doubt(words []Word, level float64) {
	for i := range words {
		words[i].Confidence = min(words[i].Confidence, level-1)
	}
}

// readAgain tries the doubtful rows at another size, and keeps the surer reading of each. Where
// a row is weak, it reads its rivals too. They come back as weak lines, which are never a match
// to act on, but show that a label has a second copy.
func readAgain(ctx context.Context, img *image.RGBA, rows, rivals []image.Rectangle, words [][]Word, languages []string) (hints []Line, err error) {
	var doubtful []int
	var boxes []image.Rectangle
	for i, row := range rows {
		if (Line{words[i]}).confidence() < beyondDoubt {
			doubtful, boxes = append(doubtful, i), append(boxes, row)
		}
	}
	if doubtful == nil {
		return nil, nil
	}
	for _, rival := range rivals {
		if slices.ContainsFunc(doubtful, func(i int) bool {
			return rows[i].Overlaps(rival) && Line{words[i]}.Weak() && (!rival.In(rows[i].Inset(-2)) || !rows[i].In(rival.Inset(-2)))
		}) {
			boxes = append(boxes, rival)
		}
	}
	again, err := readRows(ctx, img, boxes, secondHeight, languages)
	for j, second := range again {
		if j >= len(doubtful) {
			if !(Line{second}).Weak() {
				doubt(second, sure)
				hints = append(hints, Line{second})
			}
			continue
		}
		first := Line{words[doubtful[j]]}
		if (Line{second}).confidence() <= first.confidence() {
			continue
		}
		if !first.Weak() && !spell(first).same(spell(Line{second})) {
			doubt(second, beyondDoubt) // two fair readings disagree
		}
		words[doubtful[j]] = second
	}
	// A row that reads the same needs none.
	return slices.DeleteFunc(hints, func(hint Line) bool {
		return slices.ContainsFunc(words, func(row []Word) bool {
			return spell(Line{row}).same(spell(hint)) && Line{row}.Box().Overlaps(hint.Box())
		})
	}), err
}
