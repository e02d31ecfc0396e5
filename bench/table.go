package main

import (
	"fmt"
	"strings"
)

// row is one line of the table. A row with no goal is there for comparison.
type row struct {
	what, figure, goal string
	met                bool
}

func markdown(rows []row) string {
	var text strings.Builder
	text.WriteString("| Measure | Figure | Goal | Result |\n|---|---|---|---|\n")
	for _, r := range rows {
		result := ""
		if r.goal != "" && r.met {
			result = "met"
		} else if r.goal != "" {
			result = "MISSED"
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", r.what, r.figure, r.goal, result)
	}
	return text.String()
}
