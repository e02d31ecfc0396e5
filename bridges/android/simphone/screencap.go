package simphone

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strings"

	"golang.org/x/image/draw"
	"golang.org/x/image/font/inconsolata"
	"golang.org/x/image/math/fixed"

	"agentkit/bridges/android/simphone/widget"
)

// The colours of a screenshot, as indices.
const (
	black uint8 = iota
	white
	grey
	blue
)

const (
	// dot is the width of a frame.
	dot = widget.CharWidth / 4
	// magnify is the pixels to a dot of the font, whose letters are 8 by 16.
	magnify = 3
)

func (p *Phone) screencap(c *Call, args []string) int {
	asPNG := first(args) == "-p"
	if asPNG {
		args = args[1:]
	}
	file := first(args)
	if len(args) > 1 || strings.HasPrefix(file, "-") || !asPNG && !strings.HasSuffix(file, ".png") {
		return c.Fail(1, "usage: screencap [-p] [FILENAME]")
	}
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, p.sketch()); err != nil {
		return c.Fail(1, "Failed to compress PNG: %v", err)
	}
	if file == "" {
		_, _ = encoded.WriteTo(c.Stdout)
	} else if err := p.shell.Files.Write(c.Path(file), 0o660, encoded.Bytes()); err != nil {
		return c.Fail(1, "Error opening file: %s (%v)", file, err)
	}
	return 0
}

func (p *Phone) sketch() image.Image {
	p.mu.Lock()
	defer p.mu.Unlock()
	picture := canvas{image.NewPaletted(p.screen(), color.Palette{
		black: color.Black, white: color.White, grey: color.Gray{Y: 0xc8}, blue: color.RGBA{R: 0x1a, G: 0x5f, B: 0xb4, A: 0xff},
	})}
	if p.asleep || p.keyguard == nil && p.top().Secure {
		return picture.Paletted
	}
	for _, w := range p.shown() {
		picture.fill(w.Bounds.Inset(-dot), black)
		picture.fill(w.Bounds, white)
		picture.draw(w.Nodes())
	}
	picture.fill(p.keyboard(), grey)
	return picture.Paletted
}

type canvas struct{ *image.Paletted }

func (c canvas) fill(r image.Rectangle, colour uint8) {
	r = r.Intersect(c.Rect)
	row := bytes.Repeat([]byte{colour}, r.Dx())
	for y := r.Min.Y; y < r.Max.Y; y++ {
		copy(c.Pix[c.PixOffset(r.Min.X, y):], row)
	}
}

func (c canvas) draw(n *widget.Node) {
	if !n.Visible {
		return
	}
	ink := pick(n.Enabled && !n.ShowingHint, black, grey)
	if n.Clickable {
		c.fill(n.Bounds.Inset(dot), pick(n.Focused, blue, grey))
		c.fill(n.Bounds.Inset(2*dot), pick(n.Checked, blue, white))
	}
	for i, line := range strings.Split(n.Text, "\n") {
		at := n.Bounds.Min.Add(image.Pt(0, i*widget.LineHeight+3*dot))
		for _, r := range line {
			if at.X += widget.CharWidth; !at.In(n.Bounds) {
				break
			}
			c.glyph(r, at, n.Bounds, pick(n.Checked, white, ink))
		}
	}
	for _, child := range n.Children {
		c.draw(child)
	}
}

// glyph draws a character that the font lacks as a question mark.
func (c canvas) glyph(r rune, at image.Point, clip image.Rectangle, ink uint8) {
	box, mask, from, _, ok := inconsolata.Regular8x16.Glyph(fixed.Point26_6{}, r)
	if !ok {
		box, mask, from, _, _ = inconsolata.Regular8x16.Glyph(fixed.Point26_6{}, '?')
	}
	large := image.NewAlpha(image.Rectangle{Max: box.Size().Mul(magnify)}.Add(at))
	draw.ApproxBiLinear.Scale(large, large.Rect, mask, box.Sub(box.Min).Add(from), draw.Src, nil)
	for i, alpha := range large.Pix {
		if p := at.Add(image.Pt(i%large.Stride, i/large.Stride)); alpha > 0x50 && p.In(clip) {
			c.SetColorIndex(p.X, p.Y, ink)
		}
	}
}
