// Package file is the node kind that reads and writes the files in one folder.
package file

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"agentkit/bridges/charset"
	"agentkit/bridges/folder"
	"agentkit/bridges/sheet"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/scalar"
	"agentkit/nodes/internal/size"
)

const (
	largest = 1 << 30
	// largestRead keeps a file's text within what a result can carry.
	largestRead = 4 << 20
)

type config struct {
	Folder  string `json:"folder" format:"folder" required:"true" doc:"The folder that holds the files; it is made when needed"`
	MaxSize string `json:"max_size" default:"16MiB" doc:"The largest file"`
}

type readParams struct {
	Path string `json:"path" required:"true" doc:"The file, below the node's folder"`
}

type readResult struct {
	Text string `json:"text"`
}

type writeParams struct {
	readParams
	Text   string `json:"text" required:"true" doc:"What to write"`
	Append bool   `json:"append" doc:"Add to the file, and keep what it holds"`
}

type writeResult struct {
	Size int64 `json:"size" doc:"The file's size now, in bytes"`
}

type rowsParams struct {
	readParams
	Rows    []map[string]json.RawMessage `json:"rows" required:"true" doc:"The rows, as objects"`
	Columns []string                     `json:"columns" doc:"The fields to write, in order (default: all, by name)"`
	Key     string                       `json:"key" doc:"The column by which a row that is there already is skipped"`
}

type rowsResult struct {
	Added   int `json:"added"`
	Skipped int `json:"skipped"`
}

// Kind declares the node.
var Kind = node.Define("file", "Reads and writes the files in one folder.", func(d *node.Decl, c config) node.Opener {
	read := node.Action[readParams, readResult](d, "read", node.Read, "Reads a text file.")
	write := node.Action[writeParams, writeResult](d, "write", node.Act, "Replaces a text file, or adds to it.")
	appendRows := node.Action[rowsParams, rowsResult](d, "append_rows", node.Act, "Adds rows to a CSV file.")
	maxSize := size.Limit(d, c.MaxSize, largest)
	if c.Folder == "" || strings.HasPrefix(c.Folder, "~") {
		d.Reject("folder", errors.New("write a path such as data or ${HOME}/data"))
	}

	return func(ctx context.Context) (io.Closer, error) {
		f := files{folder.Folder{Path: c.Folder, Protected: node.Protected(ctx), MaxSize: maxSize}}
		read.Serve(f.read)
		write.Serve(f.write)
		appendRows.Serve(f.appendRows)
		return nil, nil
	}
})

type files struct{ folder.Folder }

func (f files) read(_ context.Context, p readParams) (readResult, error) {
	f.MaxSize = min(f.MaxSize, largestRead)
	content, err := f.Read(p.Path)
	if err != nil {
		return readResult{}, classify(p.Path, err)
	}
	text := charset.Decode(content, "")
	if strings.ContainsRune(text, 0) {
		return readResult{}, node.Errorf(node.Business, "%s: it is not text", p.Path)
	}
	return readResult{Text: text}, nil
}

func (f files) write(_ context.Context, p writeParams) (writeResult, error) {
	if p.Append {
		size, err := f.Append(p.Path, []byte(p.Text))
		return writeResult{Size: size}, classify(p.Path, err)
	}
	return writeResult{Size: int64(len(p.Text))}, classify(p.Path, f.Write(p.Path, []byte(p.Text)))
}

func (f files) appendRows(_ context.Context, p rowsParams) (rowsResult, error) {
	batch := sheet.Batch{Columns: p.Columns, Key: p.Key}
	for _, fields := range p.Rows {
		row := map[string]sheet.Cell{}
		for name, v := range fields {
			row[name] = sheet.Cell{Text: scalar.Text(v), Number: strings.IndexAny(string(v), "-0123456789") == 0}
		}
		batch.Rows = append(batch.Rows, row)
	}
	if err := batch.Check(); err != nil {
		return rowsResult{}, node.Errorf(node.Invalid, "%w", err)
	}
	var added int
	err := f.Update(p.Path, func(old []byte) (content []byte, err error) {
		if content, added, err = batch.AppendTo(old); err != nil {
			err = node.Errorf(node.Business, "%w", err)
		}
		return content, err
	})
	return rowsResult{Added: added, Skipped: len(p.Rows) - added}, classify(p.Path, err)
}

// classify calls the rest transient, such as a full disk or a file that Excel holds
// open, because a write that fails leaves the file as it was.
func classify(path string, err error) error {
	class := node.ClassOf(err)
	switch {
	case err == nil:
		return nil
	case class != 0:
	case errors.Is(err, folder.ErrPartial):
		class = node.Unknown
	case errors.Is(err, folder.ErrOutside), errors.Is(err, folder.ErrProtected):
		class = node.Denied
	case errors.Is(err, folder.ErrNotFile), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		class = node.Invalid
	case errors.Is(err, fs.ErrNotExist):
		class, err = node.Business, errors.New("there is no such file")
	case errors.Is(err, folder.ErrTooLarge), errors.Is(err, fs.ErrPermission):
		class = node.Business
	default:
		class = node.Transient
	}
	return node.Errorf(class, "%s: %w", path, err)
}
