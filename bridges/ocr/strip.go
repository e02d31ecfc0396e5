package ocr

import (
	"encoding/binary"
	"image"
	"slices"

	"golang.org/x/image/draw"
)

// maxStripWidth is less than the 32,767 pixels that Tesseract takes.
const maxStripWidth = 30_000

// strip is one row of text as Tesseract reads best: black on white, of one height, with a margin.
type strip struct {
	*image.Gray
	// from is the row in the picture, and to where it is in the strip.
	from, to image.Rectangle
}

func stripOf(img *image.RGBA, row image.Rectangle, height int) strip {
	from := row.Inset(-1).Intersect(img.Rect)
	ground := groundOf(img, from)
	ink, darkest := image.NewGray(from), 1
	for y := from.Min.Y; y < from.Max.Y; y++ {
		for x := from.Min.X; x < from.Max.X; x++ {
			d := distance(img.Pix[img.PixOffset(x, y):], ground[:])
			ink.Pix[ink.PixOffset(x, y)], darkest = uint8(d), max(darkest, d)
		}
	}
	for i, d := range ink.Pix {
		ink.Pix[i] = uint8(255 - 255*int(d)/darkest)
	}
	margin := image.Pt(12, 6)
	to := image.Rect(0, 0, min(max(from.Dx()*height/from.Dy(), 1), maxStripWidth), height).Add(margin)
	scaled := image.NewRGBA(image.Rectangle{Max: to.Max.Add(margin)})
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	draw.CatmullRom.Scale(scaled, to, ink, from, draw.Src, nil) // which is fast only into RGBA
	s := strip{image.NewGray(scaled.Rect), from, to}
	for i := range s.Pix {
		s.Pix[i] = scaled.Pix[4*i]
	}
	return s
}

// gapes reports whether the row has a blank in it that is most of its height wide.
func (s strip) gapes() bool {
	blank, inked := 0, false
	for x := s.to.Min.X; x < s.to.Max.X; x++ {
		blank++
		for y := s.to.Min.Y; y < s.to.Max.Y && blank > 0; y++ {
			if s.GrayAt(x, y).Y >= 160 {
				continue
			} else if inked && 3*blank >= 2*s.to.Dy() {
				return true
			}
			blank, inked = 0, true
		}
	}
	return false
}

// groundOf returns the median colour of a box's top and bottom rows.
func groundOf(img *image.RGBA, box image.Rectangle) (ground [3]uint8) {
	for c := range ground {
		var values []uint8
		for x := box.Min.X; x < box.Max.X; x++ {
			values = append(values, img.Pix[img.PixOffset(x, box.Min.Y)+c], img.Pix[img.PixOffset(x, box.Max.Y-1)+c])
		}
		slices.Sort(values)
		ground[c] = values[len(values)/2]
	}
	return ground
}

// place returns where a word of the strip is in the picture, at the row's whole height.
func (s strip) place(word image.Rectangle) image.Rectangle {
	x := func(x int) int {
		return s.from.Min.X + (min(max(x, s.to.Min.X), s.to.Max.X)-s.to.Min.X)*s.from.Dx()/s.to.Dx()
	}
	left := min(x(word.Min.X), s.from.Max.X-1)
	return image.Rect(left, s.from.Min.Y, max(x(word.Max.X), left+1), s.from.Max.Y)
}

// tiffOf writes a page for each strip, uncompressed. TIFF is the only way to give
// Tesseract many images through a pipe, and Go's encoder writes only one.
func tiffOf(strips []strip) []byte {
	le := binary.LittleEndian
	out := []byte("II*\x00")
	for _, s := range strips {
		const fields, long = 8, 4
		start := len(out) + 4
		out = le.AppendUint32(out, uint32(start+len(s.Pix)+len(s.Pix)%2))
		out = append(append(out, s.Pix...), make([]byte, len(s.Pix)%2)...)
		out = le.AppendUint16(out, fields)
		for _, field := range [fields][2]int{
			{256, s.Rect.Dx()}, {257, s.Rect.Dy()}, {258, 8}, // bits a pixel
			{259, 1}, {262, 1}, // no compression, and 0 is black
			{273, start}, {278, s.Rect.Dy()}, {279, len(s.Pix)}, // where the rows are, how many, and their bytes
		} {
			out = le.AppendUint16(le.AppendUint16(out, uint16(field[0])), long)
			out = le.AppendUint32(le.AppendUint32(out, 1), uint32(field[1]))
		}
	}
	return le.AppendUint32(out, 0)
}
