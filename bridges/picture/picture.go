// Package picture decodes, alters and encodes screenshots.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for Decode
	"image/png"
	"math"

	"golang.org/x/image/draw"

	"agentkit/bridges/uitree"
)

// The limits of a picture. The largest page that the browser can be set to, 7680 x 7680, is within them.
const (
	maxPixels = 60_000_000
	maxSide   = 16_384
)

func checkSize(size image.Point) error {
	if min(size.X, size.Y) <= 0 || max(size.X, size.Y) > maxSide || size.X*size.Y > maxPixels {
		return fmt.Errorf("the picture has %d x %d pixels; the limit is %d million, and from 1 to %d on a side", size.X, size.Y, maxPixels/1_000_000, maxSide)
	}
	return nil
}

// Decode reads a PNG or a JPEG. It refuses one that is too large by its header alone.
func Decode(data []byte) (*image.RGBA, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("the picture is not a PNG or a JPEG")
	case err != nil:
		return nil, fmt.Errorf("the picture is damaged: %w", err)
	}
	if err := checkSize(image.Pt(size.Width, size.Height)); err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the picture is damaged: %w", err)
	}
	if rgba, ok := decoded.(*image.RGBA); ok {
		return rgba, nil
	}
	rgba := image.NewRGBA(decoded.Bounds())
	draw.Draw(rgba, rgba.Rect, decoded, rgba.Rect.Min, draw.Src)
	return rgba, nil
}

// Encode writes a PNG, for speed rather than size.
func Encode(img image.Image) (uitree.Picture, error) {
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img); err != nil {
		return uitree.Picture{}, fmt.Errorf("encoding the picture: %w", err)
	}
	size := img.Bounds().Size()
	return uitree.Picture{MIME: "image/png", Data: out.Bytes(), Width: size.X, Height: size.Y}, nil
}

// Pixels returns every pixel within a frame that a box touches.
func Pixels(box uitree.Rect, frame image.Rectangle) image.Rectangle {
	box = box.Intersect(uitree.Rect{X0: float64(frame.Min.X), Y0: float64(frame.Min.Y), X1: float64(frame.Max.X), Y1: float64(frame.Max.Y)})
	if !(box.X0 < box.X1 && box.Y0 < box.Y1) { // also for NaN
		return image.Rectangle{}
	}
	return image.Rect(int(math.Floor(box.X0)), int(math.Floor(box.Y0)), int(math.Ceil(box.X1)), int(math.Ceil(box.Y1)))
}

// Blank paints a box flat grey.
func Blank(img *image.RGBA, box image.Rectangle) { fill(img, box, color.RGBA{128, 128, 128, 255}) }

func fill(img *image.RGBA, box image.Rectangle, c color.RGBA) {
	draw.Draw(img, box, image.NewUniform(c), image.Point{}, draw.Src)
}

// Fill returns the image at another size, less what the new shape leaves over on both sides.
func Fill(img *image.RGBA, size image.Point) (*image.RGBA, error) {
	if err := checkSize(size); err != nil {
		return nil, err
	}
	whole := img.Rect.Size()
	kept := image.Pt(min(whole.X, whole.Y*size.X/size.Y), min(whole.Y, whole.X*size.Y/size.X))
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.BiLinear.Scale(scaled, scaled.Rect, img, image.Rectangle{Max: kept}.Add(img.Rect.Min.Add(whole.Sub(kept).Div(2))), draw.Src, nil)
	return scaled, nil
}

// Square puts an image in the top left corner of a black square, scaled down if it
// must be, and returns the size that it has there.
func Square(img *image.RGBA, side int) (square *image.RGBA, filled image.Point) {
	square = image.NewRGBA(image.Rect(0, 0, side, side))
	fill(square, square.Rect, color.RGBA{A: 255})
	filled = img.Rect.Size()
	longest := max(filled.X, filled.Y)
	if longest <= side {
		draw.Draw(square, image.Rectangle{Max: filled}, img, img.Rect.Min, draw.Over)
		return square, filled
	}
	shrink := func(n int) int { return max(1, int(math.Round(float64(n)*float64(side)/float64(longest)))) }
	filled = image.Pt(shrink(filled.X), shrink(filled.Y))
	draw.CatmullRom.Scale(square, image.Rectangle{Max: filled}, img, img.Rect, draw.Over, nil)
	return square, filled
}
