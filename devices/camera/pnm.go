package camera

import (
	"bufio"
	"fmt"
	"io"
)

// pnm reads what ffmpeg writes: a PPM or PGM file for each frame.
type pnm struct {
	in     *bufio.Reader
	format Format
}

func (p *pnm) next() (Format, error) {
	if _, err := p.in.Peek(1); err != nil {
		return Format{}, err
	}
	var header []byte
	for range 3 {
		line, err := p.in.ReadSlice('\n')
		if err != nil {
			return Format{}, unexpected(err)
		}
		header = append(header, line...)
	}
	layout := "P6\n%d %d\n255\n"
	if p.format.Encoding == Mono {
		layout = "P5\n%d %d\n255\n"
	}
	if _, err := fmt.Sscanf(string(header), layout, &p.format.Width, &p.format.Height); err != nil {
		return Format{}, fmt.Errorf("%.40q is not the start of a frame", header)
	}
	return p.format, p.format.check()
}

func (p *pnm) read(pixels []byte) error {
	if pixels == nil {
		_, err := p.in.Discard(p.format.Bytes())
		return unexpected(err)
	}
	if _, err := io.ReadFull(p.in, pixels); err != nil {
		return unexpected(err)
	}
	if p.format.Encoding == BGR { // which PPM cannot hold
		for ; len(pixels) >= 3; pixels = pixels[3:] {
			pixels[0], pixels[2] = pixels[2], pixels[0]
		}
	}
	return nil
}
