package camera

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"time"
)

// MaxSide is the most pixels that a frame has in a row or a column.
const MaxSide = 8192

// Encoding is the layout of a pixel, by the name that dora and ROS give it.
type Encoding string

// The encodings. Each channel is one byte.
const (
	BGR  Encoding = "bgr8"
	RGB  Encoding = "rgb8"
	Mono Encoding = "mono8"
)

// Channels returns the bytes in a pixel.
func (e Encoding) Channels() int {
	if e == Mono {
		return 1
	}
	return 3
}

// Format describes a frame. Its rows run from the top, with nothing between them.
type Format struct {
	Width, Height int
	Encoding      Encoding
}

// Bytes returns the size of a frame.
func (f Format) Bytes() int { return f.Width * f.Height * f.Encoding.Channels() }

func (f Format) check() error {
	if min(f.Width, f.Height) < 1 || max(f.Width, f.Height) > MaxSide {
		return fmt.Errorf("a frame has %dx%d pixels, and a side may have 1 to %d: set width and height", f.Width, f.Height, MaxSide)
	}
	return nil
}

// Options are what every source takes.
type Options struct {
	// Format is what to convert to. With no width and height, the source keeps its own.
	Format
	// Timeout is how long a live source may give no frame, or how far it may fall behind.
	Timeout time.Duration
	// Warn is told of trouble that the source goes on after.
	Warn func(text string)
}

// Source gives frames, until the context that it was opened with ends. Each call
// of Next is followed by one of Read.
type Source interface {
	// Next waits for a frame. After the last one it returns [io.EOF].
	Next() (Format, error)
	// Read fills pixels with that frame, or passes over it if pixels is nil.
	Read(pixels []byte) error
	io.Closer
}

// Picture is a frame that is its holder's to keep, but not to change.
type Picture struct {
	Format
	Pixels []byte
}

const jpegQuality = 85

// JPEG returns the picture as a file.
func (p Picture) JPEG() ([]byte, error) {
	var file bytes.Buffer
	err := jpeg.Encode(&file, p.image(), &jpeg.Options{Quality: jpegQuality})
	return file.Bytes(), err
}

// image returns one of the types that the encoder has a fast path for.
func (p Picture) image() image.Image {
	bounds := image.Rect(0, 0, p.Width, p.Height)
	if p.Encoding == Mono {
		return &image.Gray{Pix: p.Pixels, Stride: p.Width, Rect: bounds}
	}
	red, blue := 0, 2
	if p.Encoding == BGR {
		red, blue = 2, 0
	}
	rgba := image.NewRGBA(bounds)
	for from, to := p.Pixels, rgba.Pix; len(from) >= 3; from, to = from[3:], to[4:] {
		to[0], to[1], to[2], to[3] = from[red], from[1], from[blue], 0xff
	}
	return rgba
}
