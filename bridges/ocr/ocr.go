// Package ocr reads the text on a picture of a screen with the tesseract program, and
// finds a label in it.
//
// Tesseract's own layout analysis is made for scans. So the labels are found here, by their
// edges and the frames around them, and Tesseract gets each as a black line on white.
package ocr

import (
	"image"
	"strings"
	"unicode"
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
		if i > 0 && (!endsInHan(l.Words[i-1].Text) || !startsInHan(w.Text)) {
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

// Weak reports whether Tesseract doubts any of the words.
func (l Line) Weak() bool { return l.confidence() < sure }

func (l Line) confidence() float64 {
	if len(l.Words) == 0 {
		return 0
	}
	return spell(l).confidence()
}

func isHan(r rune) bool         { return unicode.Is(unicode.Han, r) }
func startsInHan(s string) bool { return strings.TrimLeftFunc(s, isHan) != s }
func endsInHan(s string) bool   { return strings.TrimRightFunc(s, isHan) != s }

// Options says how to read.
type Options struct {
	// Languages are Tesseract's names for them. The default is English.
	Languages []string
}

// LanguagesFor returns the languages in which to read when looking for a text. Chinese
// has the Latin letters too, and with English beside it small characters are read as those.
func LanguagesFor(text string) []string {
	if strings.ContainsFunc(text, isHan) {
		return []string{chinese}
	}
	return []string{english}
}
