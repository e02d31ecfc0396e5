package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentkit/bridges/sheet"
	"agentkit/dataflow/record"
)

// exported is what `record export --json` prints.
type exported struct {
	File     string `json:"file"`
	Complete bool   `json:"complete"`
	// Omitted counts the values that were too large for CSV, and Untyped names the columns of an Arrow file that have no one type.
	Omitted uint64   `json:"omitted,omitempty"`
	Untyped []string `json:"untyped,omitempty"`
}

func recordExportVerb() *cobra.Command {
	var path string
	var force bool
	verb := readsRecording(&cobra.Command{
		Use:     "export RECORDING [NODE[/OUTPUT]...]",
		Short:   "Write a recording as CSV or as an Arrow IPC file",
		Example: "  agentkit record export morning.akrec sensor -o sensor.csv\n  agentkit record export morning.akrec -o morning.arrow",
		Args:    cobra.MinimumNArgs(1),
	}, func(cmd *cobra.Command, file *record.File, args []string) (err error) {
		chosen := record.Selection(args[1:])
		if err := chosen.Check(args[0], file.Summary.Sources()); err != nil {
			return badInput(err)
		}
		result := exported{File: path, Complete: file.Summary.Complete}
		switch format := strings.ToLower(filepath.Ext(path)); {
		case path == "" && wantsJSON(cmd):
			return badInput(errors.New("--json needs -o: without it, the CSV is what is printed"))
		case path == "" && term.IsTerminal(int(os.Stdout.Fd())):
			result.Omitted, err = file.WriteCSV(os.Stdout, chosen, func(text string) string { return inertLine(sheet.Field(text)) })
		case path == "":
			result.Omitted, err = file.WriteCSV(os.Stdout, chosen, sheet.Field)
		case sameFile(path, args[0]):
			return badInput(fmt.Errorf("%s is the recording itself; give another name with -o", path))
		case format == ".csv":
			err = writeWhole(path, force, func(out io.Writer) (err error) {
				// The byte order mark makes a spreadsheet read the text as UTF-8.
				if _, err = io.WriteString(out, "\uFEFF"); err == nil {
					result.Omitted, err = file.WriteCSV(out, chosen, sheet.Field)
				}
				return err
			})
		case format == ".arrow" || format == ".feather":
			err = writeWhole(path, force, func(out io.Writer) (err error) {
				result.Untyped, err = file.WriteArrow(out, chosen)
				return err
			})
		default:
			return badInput(fmt.Errorf("-o %s: the name says which format to write, so end it in .csv or .arrow", path))
		}
		if err != nil {
			return err
		}
		if result.warn(args[0]); wantsJSON(cmd) {
			return printJSON(result)
		}
		return nil
	})
	verb.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write, ending in .csv or .arrow (default: CSV on standard output)")
	verb.Flags().BoolVar(&force, "force", false, "replace that file if it exists")
	return verb
}

func (e exported) warn(recording string) {
	if !e.Complete {
		fmt.Fprintf(os.Stderr, "agentkit: %s is incomplete; each gap has a row, with its reason in the column gap\n", recording)
	}
	if e.Omitted > 0 {
		fmt.Fprintf(os.Stderr, "agentkit: %d of the values fit no cell and are left out, as the column note says; a .arrow file keeps them\n", e.Omitted)
	}
	for _, column := range e.Untyped {
		fmt.Fprintf(os.Stderr, "agentkit: no one type holds the column %s, so it has JSON text or, if it is binary, the payloads\n", inertLine(column))
	}
}

// writeWhole leaves no part of a file that could be taken for all of it, and an older file until the new one is whole.
func writeWhole(path string, force bool, write func(io.Writer) error) error {
	file, err := createBeside(path, force)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err == nil && file.Name() != path {
		err = os.Rename(file.Name(), path)
	}
	if err == nil {
		return nil
	}
	if isRegular(file.Name()) {
		err = errors.Join(err, os.Remove(file.Name()))
	}
	return fmt.Errorf("%s was not written: %w", path, err)
}

// createBeside is create, but makes a draft where that would empty a file.
func createBeside(path string, force bool) (*os.File, error) {
	if !force || !isRegular(path) {
		return create(path, force)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".export-*")
	if err != nil {
		return nil, badInput(err)
	}
	return draft, nil
}

func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
