package ocr

import (
	"context"
	"image"
	"image/draw"
	"slices"
	"strings"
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

// Read returns the lines of text in an image, in reading order.
func Read(ctx context.Context, img image.Image, o Options) ([]Line, error) {
	rgba, ok := img.(*image.RGBA)
	if !ok {
		rgba = image.NewRGBA(img.Bounds())
		draw.Draw(rgba, rgba.Rect, img, rgba.Rect.Min, draw.Src)
	}
	labels, err := labelsIn(rgba)
	if err != nil {
		return nil, err
	}
	rows := slices.Concat(labels...)
	if len(rows) > maxRows {
		return nil, errBusy
	}
	words, err := readRows(ctx, rgba, rows, firstHeight, o.Languages)
	if err == nil {
		err = readAgain(ctx, rgba, rows, words, o.Languages)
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
	return lines, nil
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
		if !(Line{row}).fills(rows[i]) {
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

// readAgain tries the doubtful rows at another size, and keeps the surer reading of each.
func readAgain(ctx context.Context, img *image.RGBA, rows []image.Rectangle, words [][]Word, languages []string) error {
	var doubtful []int
	var boxes []image.Rectangle
	for i, row := range rows {
		if (Line{words[i]}).confidence() < beyondDoubt {
			doubtful, boxes = append(doubtful, i), append(boxes, row)
		}
	}
	if doubtful == nil {
		return nil
	}
	again, err := readRows(ctx, img, boxes, secondHeight, languages)
	for j, second := range again {
		first := Line{words[doubtful[j]]}
		if (Line{second}).confidence() <= first.confidence() {
			continue
		}
		if !first.Weak() && !spell(first).same(spell(Line{second})) {
			doubt(second, beyondDoubt) // two fair readings disagree
		}
		words[doubtful[j]] = second
	}
	return err
}
