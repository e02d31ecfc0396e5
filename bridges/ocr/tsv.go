package ocr

import (
	"fmt"
	"image"
	"strconv"
	"strings"
)

const (
	tsvHeader = "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\tleft\ttop\twidth\theight\tconf\ttext"
	wordLevel = "5"
)

// parseTSV returns the words of so many pages in Tesseract's table, which quotes and escapes nothing.
func parseTSV(table []byte, pages int) ([][]Word, error) {
	rows := strings.Split(strings.ReplaceAll(string(table), "\r\n", "\n"), "\n")
	if rows[0] != tsvHeader {
		return nil, fmt.Errorf("%s gave no table of words, but %.80q; version 4 or later is needed", program, rows[0])
	}
	words := make([][]Word, pages)
	for i, row := range rows[1:] {
		cells := strings.SplitN(row, "\t", 12)
		if cells[0] != wordLevel {
			continue
		}
		word, ok := wordOf(cells)
		page := 0
		if ok {
			page, _ = strconv.Atoi(cells[1])
		}
		if page < 1 || page > pages {
			return nil, fmt.Errorf("line %d of %s's table makes no sense: %.80q", i+2, program, row)
		}
		if word.Text != "" && !word.Box.Empty() {
			words[page-1] = append(words[page-1], word)
		}
	}
	return words, nil
}

func wordOf(cells []string) (Word, bool) {
	if len(cells) != 12 {
		return Word{}, false
	}
	var box [4]int
	for i := range box {
		n, err := strconv.ParseUint(cells[6+i], 10, 24)
		if err != nil {
			return Word{}, false
		}
		box[i] = int(n)
	}
	confidence, err := strconv.ParseFloat(cells[10], 64)
	return Word{
		Text: strings.TrimSpace(strings.ToValidUTF8(cells[11], "\uFFFD")),
		Box:  image.Rect(box[0], box[1], box[0]+box[2], box[1]+box[3]), Confidence: max(confidence, 0),
	}, err == nil && -1 <= confidence && confidence <= 100
}
