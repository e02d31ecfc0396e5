package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const pageFile, chartFile = "docs/dora.md", "docs/dora.svg"

// The page's figures lie between these lines.
const (
	figuresBegin = "<!-- `make bench-dora FLAGS=-write` writes what follows. -->\n"
	figuresEnd   = "<!-- End of what it writes. -->\n"
)

// publish replaces the figures and the chart of the page in a source tree.
func (r *results) publish(module string) error {
	path := filepath.Join(module, pageFile)
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), figuresBegin)
	_, after, found := strings.Cut(rest, figuresEnd)
	if !found {
		return fmt.Errorf("%s must have the line %q, and later the line %q", path, figuresBegin, figuresEnd)
	}
	figures := fmt.Sprintf("\n![Median latency by message size; the tables below have the same figures](%s)\n\n%s\n", filepath.Base(chartFile), r.markdown())
	return errors.Join(
		os.WriteFile(path, []byte(before+figuresBegin+figures+figuresEnd+after), 0o644),
		os.WriteFile(filepath.Join(module, chartFile), []byte(r.chart()), 0o644))
}
