// Package ocr reads the text on a picture of a screen with the tesseract program, and
// finds a label in it.
package ocr

import (
	"context"
	"image"
	"strings"
	"unicode"

	"golang.org/x/image/draw"
)

// Word is one word, or a few Chinese characters.
type Word struct {
	Text string
	// Box is in the pixels of the image that was read.
	Box image.Rectangle
	// Confidence is Tesseract's, from 0 to 100.
	Confidence float64
}

// Line is one label, or one line of a longer text. Buttons side by side are a Line each.
type Line struct{ Words []Word }

// Text returns the words, with no spaces between Chinese ones.
func (l Line) Text() string {
	var text strings.Builder
	for i, w := range l.Words {
		if i > 0 && !(endsInHan(l.Words[i-1].Text) && startsInHan(w.Text)) {
			text.WriteByte(' ')
		}
		text.WriteString(w.Text)
	}
	return text.String()
}

// Box returns the box around all the words.
func (l Line) Box() (box image.Rectangle) {
	for _, w := range l.Words {
		box = box.Union(w.Box)
	}
	return box
}

func isHan(r rune) bool         { return unicode.Is(unicode.Han, r) }
func startsInHan(s string) bool { return strings.TrimLeftFunc(s, isHan) != s }
func endsInHan(s string) bool   { return strings.TrimRightFunc(s, isHan) != s }

// Options says how to read.
type Options struct {
	// Languages are Tesseract's names for them. The default is English.
	Languages []string
}

// LanguagesFor returns the languages in which to read when looking for a text.
func LanguagesFor(text string) []string {
	if strings.ContainsFunc(text, isHan) {
		return []string{chinese, english}
	}
	return []string{english}
}

// Read returns the lines of text in an image, from top to bottom.
func Read(ctx context.Context, img image.Image, o Options) ([]Line, error) {
	sheet := image.NewGray(image.Rectangle{Max: img.Bounds().Size().Mul(2)})
	draw.BiLinear.Scale(sheet, sheet.Rect, img, img.Bounds(), draw.Src, nil)
	rows, err := recognize(ctx, sheet, o.Languages)
	var lines []Line
	for i, w := range rows {
		w.Box = image.Rectangle{w.Box.Min.Div(2), w.Box.Max.Div(2)}.Add(img.Bounds().Min)
		if last := len(lines) - 1; i > 0 && w.Box.Min.X > lines[last].Box().Min.X && w.Box.Inset(-w.Box.Dy()).Overlaps(lines[last].Box()) {
			lines[last].Words = append(lines[last].Words, w)
		} else {
			lines = append(lines, Line{[]Word{w}})
		}
	}
	return lines, err
}
