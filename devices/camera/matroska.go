package camera

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/bits"
)

// The elements of Matroska (RFC 9559) that lead to a frame and its size.
const (
	idSegment     = 0x18538067
	idTracks      = 0x1654ae6b
	idTrackEntry  = 0xae
	idVideo       = 0xe0
	idPixelWidth  = 0xb0
	idPixelHeight = 0xba
	idCluster     = 0x1f43b675
	idBlockGroup  = 0xa0
	idBlock       = 0xa1
	idSimpleBlock = 0xa3

	// blockHeader is the track's number, a time and flags.
	blockHeader = 4
	// maxSkipped bounds any other element. Tags may hold a cover picture.
	maxSkipped = 16 << 20
)

// matroska reads what GStreamer's matroskamux writes for one track of raw video. No
// other container in the base and good plugins states the size of RGB frames as they come.
type matroska struct {
	in     *bufio.Reader
	format Format
}

func (m *matroska) next() (Format, error) {
	for {
		id, _, err := m.number()
		if err != nil {
			return Format{}, err
		}
		size, marker, err := m.number()
		if err != nil {
			return Format{}, unexpected(err)
		}
		size &^= marker
		switch id {
		case idSegment, idTracks, idTrackEntry, idVideo, idCluster, idBlockGroup:
			// What they hold comes next.
		case idPixelWidth:
			m.format.Width, err = m.side(size)
		case idPixelHeight:
			m.format.Height, err = m.side(size)
		case idBlock, idSimpleBlock:
			return m.format, m.enterBlock(size)
		default:
			if size > maxSkipped {
				return Format{}, fmt.Errorf("its output has an element of %d bytes that is no frame", size)
			}
			_, err = m.in.Discard(int(size))
		}
		if err != nil {
			return Format{}, unexpected(err)
		}
	}
}

// number reads an integer whose leading zeros count its further bytes. The marker is the 1 after them.
func (m *matroska) number() (value, marker uint64, err error) {
	first, err := m.in.Peek(1)
	if err != nil {
		return 0, 0, err
	}
	length := bits.LeadingZeros8(first[0]) + 1
	value, err = m.integer(uint64(length))
	return value, 1 << (7 * length), err
}

func (m *matroska) integer(length uint64) (value uint64, err error) {
	if length > 8 {
		return 0, errors.New("its output is not Matroska")
	}
	for range length {
		b, err := m.in.ReadByte()
		if err != nil {
			return 0, unexpected(err)
		}
		value = value<<8 | uint64(b)
	}
	return value, nil
}

func (m *matroska) side(length uint64) (int, error) {
	pixels, err := m.integer(length)
	return int(min(pixels, 1<<30)), err
}

func (m *matroska) enterBlock(size uint64) error {
	if err := m.format.check(); err != nil {
		return err
	}
	if row, padding := m.row(); size != uint64(blockHeader+(row+padding)*m.format.Height) {
		return fmt.Errorf("a block of %d bytes is no frame of %dx%d pixels: set width and height", size, m.format.Width, m.format.Height)
	}
	_, err := m.in.Discard(blockHeader)
	return unexpected(err)
}

// row returns the bytes in a row, and those that GStreamer adds to reach a multiple of 4.
func (m *matroska) row() (row, padding int) {
	row = m.format.Width * m.format.Encoding.Channels()
	return row, -row & 3
}

func (m *matroska) read(pixels []byte) (err error) {
	switch row, padding := m.row(); {
	case pixels == nil:
		_, err = m.in.Discard((row + padding) * m.format.Height)
	case padding == 0:
		_, err = io.ReadFull(m.in, pixels)
	default:
		for ; len(pixels) > 0 && err == nil; pixels = pixels[row:] {
			if _, err = io.ReadFull(m.in, pixels[:row]); err == nil {
				_, err = m.in.Discard(padding)
			}
		}
	}
	return unexpected(err)
}
