package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

func printJSON(v any) error {
	line, err := jsonLine(v)
	if err == nil {
		_, err = os.Stdout.Write(line)
	}
	return err
}

// jsonLine also escapes the characters that steer a terminal, and that JSON lets through.
func jsonLine(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	if bytes.ContainsFunc(line.Bytes(), func(r rune) bool { return r > '~' && steersTerminal(r) }) {
		return []byte(inertLine(strings.TrimSuffix(line.String(), "\n")) + "\n"), err
	}
	return line.Bytes(), err
}

// report prints v under --json, and text otherwise.
func report(cmd *cobra.Command, v any, text string) error {
	if wantsJSON(cmd) {
		return printJSON(v)
	}
	_, err := fmt.Println(strings.TrimRight(text, "\n"))
	return err
}

// table lines up rows of cells.
func table(indent string, rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(columns, indent+strings.Join(row, "\t")) // a Builder never fails
	}
	_ = columns.Flush()
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
