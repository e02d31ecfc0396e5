package simphone

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"strings"
	"unicode"

	"agentkit/bridges/android/simphone/widget"
)

// The colours of a screenshot, as indices.
const (
	black uint8 = iota
	white
	grey
	blue
)

// The font is 3 by 5. Each glyph is five octal digits, one for each row.
const (
	letters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ .,:-/•"
	glyphs  = "75557 26227 71747 71717 55711 74717 74757 71111 75757 75717 25755 65656 34443 65556 74647 74644 34553 55755 72227 " +
		"11152 55655 44447 57755 65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255 55222 71247 " +
		"00000 00002 00024 02020 00700 11244 00200 "
	dot = widget.CharWidth / 4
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
		at := n.Bounds.Min.Add(image.Pt(0, i*widget.LineHeight+5*dot))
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

func (c canvas) glyph(r rune, at image.Point, clip image.Rectangle, ink uint8) {
	rows := "77777"
	if i := strings.IndexRune(letters, unicode.ToUpper(r)); i >= 0 {
		rows = glyphs[6*i:][:5]
	}
	for y, bits := range rows {
		for x := range 3 {
			if bits&(4>>x) != 0 {
				c.fill(image.Rect(x*dot, y*dot, (x+1)*dot, (y+1)*dot).Add(at).Intersect(clip), ink)
			}
		}
	}
}
