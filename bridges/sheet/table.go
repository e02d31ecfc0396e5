package sheet

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"agentkit/bridges/charset"
)

const (
	delimiters = ",;\t|"
	utf8Mark   = "\uFEFF"
	// maxTitleRows is how many rows may stand above the header.
	maxTitleRows = 10
)

// table is a file's content, and the way in which it is written.
type table struct {
	// encoding is the name of the byte order mark, or "" for UTF-8 without one.
	encoding  string
	newline   string
	delimiter string
	// open is set if the last line lacks its end.
	open   bool
	header []string
	rows   [][]string
}

// parse reads a file whose header has all of columns. It returns a table without
// a header if the file is blank.
func parse(content []byte, columns []string) (*table, error) {
	encoding, rest := charset.Mark(content)
	text := charset.Decode(content, "")
	wide := strings.HasPrefix(encoding, "utf-16")
	if wide && len(rest)%2 != 0 || !wide && !utf8.Valid(rest) || strings.ContainsRune(text, 0) {
		return nil, errors.New(`it is not UTF-8 or UTF-16 text; save it as "CSV UTF-8"`)
	}
	if strings.TrimSpace(text) == "" {
		return &table{encoding: "utf-8", newline: "\r\n", delimiter: ","}, nil
	}
	newline := newlineOf(text)
	if newline == "\r" {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	var best *table
	var bestErr error
	found := -1
	for delimiter := range strings.SplitSeq(delimiters, "") {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = rune(delimiter[0]), -1, delimiter != "\t"
		t := &table{encoding: encoding, newline: newline, delimiter: delimiter, open: !strings.HasSuffix(text, "\n")}
		count, err := t.read(reader, columns)
		if count > found || count == found && len(t.header) > len(best.header) {
			best, bestErr, found = t, err, count
		}
	}
	if bestErr != nil {
		return nil, fmt.Errorf("it is not well-formed CSV: %w", bestErr)
	}
	return best, best.check(columns)
}

// newlineOf returns the first line end that is not within quotes.
func newlineOf(text string) string {
	quoted := false
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case strings.HasPrefix(text[i:], "\r\n"):
			return "\r\n"
		case r == '\r' || r == '\n':
			return string(r)
		}
	}
	return "\r\n"
}

// read takes the first row that has the most of columns for the header, and returns how many it has.
func (t *table) read(reader *csv.Reader, columns []string) (found int, err error) {
	var records [][]string
	for {
		record, readErr := reader.Read()
		if _, malformed := errors.AsType[*csv.ParseError](readErr); malformed {
			err = readErr
		}
		if readErr != nil {
			break
		}
		records = append(records, record)
	}
	for i, record := range records[:min(len(records), maxTitleRows+1)] {
		count := 0
		for _, name := range columns {
			count += min(1, len(positions(record, name)))
		}
		if count > found || i == 0 {
			t.header, t.rows, found = record, records[i+1:], count
		}
	}
	return found, err
}

// positions finds a column by its very name or, failing that, whatever its case and spacing.
func positions(header []string, name string) []int {
	var exact, loose []int
	for i, title := range header {
		if title = unguard(title); title == name {
			exact = append(exact, i)
		} else if strings.EqualFold(identity(title), identity(name)) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func (t *table) check(columns []string) error {
	var taken []int
	for _, name := range columns {
		at := positions(t.header, name)
		switch {
		case len(at) == 0:
			return fmt.Errorf("it has no column %q, only %.200q; add the column to its header, or choose fields with columns", name, strings.Join(t.header, t.delimiter))
		case len(at) > 1:
			return fmt.Errorf("it has %d columns called %q; rename all but one", len(at), name)
		case slices.Contains(taken, at[0]):
			return fmt.Errorf("two fields would share its column %q; add a column called %q", t.header[at[0]], name)
		}
		taken = append(taken, at[0])
	}
	return nil
}

// decimalComma reports whether numbers are written as 21,5. Where the file shows
// none, semicolons say so: Excel uses them where the comma is the decimal sign.
func (t *table) decimalComma() bool {
	for _, row := range t.rows {
		for _, text := range row {
			whole, decimals, _ := strings.Cut(text, ",")
			// Three digits after a comma may as well be thousands.
			if t.delimiter != "," && decimals != "" && len(decimals) != 3 && isNumber(whole+"."+decimals) {
				return true
			}
		}
	}
	return t.delimiter == ";" && !slices.ContainsFunc(t.rows, func(row []string) bool {
		return slices.ContainsFunc(row, func(text string) bool { return strings.Contains(text, ".") && isNumber(text) })
	})
}

// line spells one row.
func (t *table) line(cells []string) string {
	spelled := make([]string, len(cells))
	for i, text := range cells {
		if spelled[i] = guard(text); t.delimiter == "," || !isNumber(strings.Replace(text, ",", ".", 1)) {
			spelled[i] = quote(spelled[i])
		}
	}
	if len(cells) == 1 && cells[0] == "" {
		return `""` + t.newline // an empty line is no row
	}
	return strings.Join(spelled, t.delimiter) + t.newline
}

// extend returns content with lines after it, in the file's encoding.
func (t *table) extend(content []byte, lines string) []byte {
	if t.open {
		lines = t.newline + lines
	}
	content = bytes.Clone(content)
	var order binary.AppendByteOrder = binary.LittleEndian
	switch t.encoding {
	case "":
		if isASCII(string(content)) && !isASCII(lines) {
			content = append([]byte(utf8Mark), content...) // or Excel reads the local code page
		}
		return append(content, lines...)
	case "utf-8":
		return append(content, lines...)
	case "utf-16be":
		order = binary.BigEndian
	}
	for _, unit := range utf16.Encode([]rune(lines)) {
		content = order.AppendUint16(content, unit)
	}
	return content
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
